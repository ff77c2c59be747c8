"""Files and folders that exist to hold credentials, known by the families of their names."""

import re

# A repository's own folder is among them, since a remote's URL can hold a token.
SECRET_FOLDERS = frozenset({".git", ".ssh", ".gnupg", ".aws", ".azure", ".kube", ".terraform"})
# Masking would leave too little of these files to be of use. Each is matched against a name less its `_ENDING`s.
_FAMILY = re.compile(
    r"""
    # variables of the environment
      \.(?:env|envrc|flaskenv|dev\.vars)(?:[._ -].*)? | (?:.*[._-])?(?:dot)?env | local\.settings
    # keys and their stores
    | .*\.(?:pem|key|p8|p12|pkcs12|pfx|ppk|jks|jceks|keystore|keytab|kdbx|gpg|asc|ovpn) | id_(?:rsa|dsa|ecdsa|ed25519).*
    # Terraform's and Packer's variables, state and plans
    | .*\.(?:tfvars|pkrvars|tfstate|tfplan)(?:\.(?:backup|lock\.info))?
    # named for what they hold
    | (?:.*[._ -])?(?:secrets?|credentials|creds|passwords|kubeconfig) | \.secrets?[._-].*
    | (?:client[_-]secret|(?:.*[._-])?service.?account|.*-adminsdk).*\.json
    # tools' logins, and shells' histories
    | \.(?:npmrc|pypirc|terraformrc|dockercfg|boto|s3cfg|authinfo|my(?:login)?\.cnf) | [._]netrc
    | \.?(?:pgpass|htpasswd|vault[_-](?:token|pass(?:word)?)) | \..*_history
    """,
    re.VERBOSE | re.DOTALL,
)
# What may follow a family's name. No programming language's extension is among these, so `env.py` is no secret.
_ENDING = re.compile(
    r"""(?:[._ -]+(?:
        # a stage
          local|dev|development|prod|production|stage|staging|test|testing|qa|uat|ci|live|preview|docker|private|default
        # a backup
        | bak|bk|bkp|backup|old|new|orig|original|save|saved|copy|tmp|temp|sw[a-p]|\(?\d[\dt]*z?\)?
        # a format of data
        | json|ya?ml|toml|ini|cfg|conf|properties|hcl|xml|plist|csv|txt|enc|b64|base64
    )|[~#]|\d+)\Z""",
    re.VERBOSE,
)


def is_secret_file(name: str) -> bool:
    name = name.lower().removeprefix("#")  # Emacs keeps unsaved text in `#name#`
    while not _FAMILY.fullmatch(name):
        if not (ending := _ENDING.search(name)):
            return False
        name = name[: ending.start()]
    return True
