"""The import paths of Go's standard library that programs commonly use, by the name of the package."""

# Where two packages share a name (rand, template, scanner, pprof), neither is here: only the author knows which.
_PATHS = """
    archive/tar archive/zip bufio bytes cmp compress/gzip compress/zlib container/heap container/list context crypto
    crypto/aes crypto/cipher crypto/ecdsa crypto/ed25519 crypto/hmac crypto/md5 crypto/rsa crypto/sha1 crypto/sha256
    crypto/sha512 crypto/subtle crypto/tls crypto/x509 database/sql embed encoding encoding/base32 encoding/base64
    encoding/binary encoding/csv encoding/gob encoding/hex encoding/json encoding/pem encoding/xml errors flag fmt
    go/ast go/format go/parser go/token hash hash/crc32 hash/fnv html image image/color image/jpeg image/png io io/fs
    iter log log/slog maps math math/big math/bits mime mime/multipart net net/http net/http/httptest
    net/http/httputil net/mail net/netip net/smtp net/url os os/exec os/signal os/user path path/filepath reflect
    regexp runtime runtime/debug slices sort strconv strings sync sync/atomic syscall testing text/tabwriter time
    unicode unicode/utf16 unicode/utf8 unsafe
"""
STANDARD_PACKAGES = {path.rpartition("/")[2]: path for path in _PATHS.split()}
STANDARD_ROOTS = frozenset(path.partition("/")[0] for path in STANDARD_PACKAGES.values())
