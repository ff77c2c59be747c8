"""Files that exist to hold credentials, known by their names."""

import re
from fnmatch import translate

# Keys, key stores, tools' login files and shell histories. Masking would leave too little of them to be of use.
_SECRET_FILES = (
    ".env", ".env.*", "*.env", ".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd",
    ".git-credentials", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx",
    "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.tfvars", "*.tfstate", "credentials", "credentials.json",
    "client_secret*.json", "service?account*.json", "secret.y*ml", "secrets.y*ml", "secrets.json", "secrets.toml",
    "kubeconfig", "*.secret", "*.secrets", ".secrets", "*.gpg", "*.asc", ".*_history", ".dockercfg", ".boto", ".s3cfg",
)  # fmt: skip
_SECRET_FILE = re.compile("|".join(map(translate, _SECRET_FILES)), re.IGNORECASE)


def is_secret_file(name: str) -> bool:
    return _SECRET_FILE.match(name) is not None
