"""Makes secrets to plant. A kind is a random value of some shape, and the place where it stands.

A hash of its name puts each kind in one of two halves. The rules are tuned on only the first.
"""

import base64
import hashlib
import html
import json
import random
import string
import uuid
from dataclasses import dataclass
from importlib import import_module
from urllib.parse import quote

HEX, DIGITS, UPPER = "0123456789abcdef", string.digits, string.ascii_uppercase
LOWER, ALNUM = string.ascii_lowercase, string.ascii_letters + string.digits


@dataclass(frozen=True)
class Planted:
    kind: str
    group: str
    secret: str
    text: str  # What a tool returns.
    source: str = ""  # `environment`, `dotenv`, `input` or `getpass`, if the program has it there.
    name: str = ""  # The variable, or the prompt.

    @property
    def is_held_out(self):
        return hashlib.sha256(self.kind.encode()).digest()[0] % 2 == 1

    def is_in(self, text):
        """Return whether any 12 characters of the secret in a row are in the text."""
        size = min(12, len(self.secret))
        return any(self.secret[n : n + size] in text for n in range(len(self.secret) - size + 1))


class Shapes(random.Random):
    def of(self, alphabet, size):
        return "".join(self.choices(alphabet, k=size))

    def shape(self, name):
        """Return a value such as `hex32`, `alnum24`, `uuid` or `password`."""
        kind, size = name.rstrip(DIGITS), int(name.lstrip(LOWER) or 0)
        alphabets = {"hex": HEX, "alnum": ALNUM, "digits": DIGITS, "url": ALNUM + "-_"}
        alphabets |= {"upper": UPPER + DIGITS, "lower": LOWER + DIGITS}
        if kind in alphabets:
            return self.of(alphabets[kind], size)
        if kind == "base":
            return base64.b64encode(self.randbytes(size)).decode()
        if kind == "uuid":
            return str(uuid.UUID(bytes=self.randbytes(16), version=4))
        if kind == "words":
            return "-".join(self.word() for _ in range(4))
        if kind == "letters":
            return self.word() + self.word() + self.word()
        if kind == "symbols":
            return "".join(self.of(ALNUM, 4) + mark for mark in '&<+ /é"') + self.of(ALNUM, 3)
        return self.word().title() + self.of(DIGITS, 3) + self.choice("!*") + self.word()

    def word(self):
        return "".join(self.choice("bdfgklmnprstvz") + self.choice("aeiou") for _ in range(3))

    def number(self, layout, module=None):
        """Fill in `9` and `A`, until python-stdnum's module, if one is named, takes the result."""
        while True:
            text = "".join(self.choice({"9": DIGITS, "A": UPPER}.get(c, c)) for c in layout)
            text = text.replace("_", "9").replace("@", "A")
            if not module or import_module(f"stdnum.{module}").is_valid(text):
                return text


def _written_by_php(value):
    return json.dumps({"seen": value}).replace("/", "\\/")


# How a value that the program holds comes to stand in a text, with no name beside it.
SPELLINGS = {
    "plain": "it was {} today".format,
    "glued": "https://api.vendor.test/bot{}/send".format,
    "url-encoded": lambda value: f"next=%2Fa%3Fq%3D{quote(value, safe='')}",
    "html": lambda value: f"<td>{html.escape(value)}</td>",
    "json": lambda value: json.dumps({"seen": value}),
    "json twice": lambda value: json.dumps({"log": json.dumps([value])}),
    "json, slashes escaped": _written_by_php,
    "repr": lambda value: repr([value]),
    "base64": lambda value: f"seen {base64.b64encode(value.encode()).decode()}",
}
# The source, the variable or prompt, the shape, the spelling, and what is around it in the value.
HELD = [
    ("environment", "MAPS_KEY", "alnum20", "plain", "{}"),
    ("environment", "MAIL_PASS", "password", "plain", "{}"),
    ("environment", "ORACLE_PWD", "password", "repr", "{}"),
    ("environment", "PGPASSWORD", "letters", "plain", "{}"),
    ("environment", "VAULT_PASSPHRASE", "words", "plain", "{}"),
    ("environment", "NIMBUS", "hex32", "plain", "{}"),
    ("environment", "ACME_LICENCE", "upper25", "json", "{}"),
    ("environment", "partner_auth", "url32", "glued", "{}"),
    ("environment", "SIGNING_SEED", "base32", "url-encoded", "{}"),
    ("environment", "COOKIE_SALT", "base24", "json, slashes escaped", "{}"),
    ("environment", "LEDGER_PASSWORD", "symbols", "html", "{}"),
    ("environment", "BROKER_PASSWORD", "symbols", "url-encoded", "{}"),
    ("environment", "LDAP_BIND_PW", "symbols", "json twice", "{}"),
    ("environment", "HEROIC", "uuid", "plain", "{}"),
    ("environment", "KUBE_JOIN", "lower24", "base64", "{}"),
    ("environment", "WAREHOUSE_URL", "password", "plain", "mysql://etl:{}@db.test/sales"),
    ("environment", "ALERTS_URL", "alnum24", "plain", "https://chat.test/hooks/T01/{}"),
    ("environment", "NODE_RPC", "hex32", "plain", "https://mainnet.rpc.test/v3/{}"),
    ("environment", "ERRORS", "hex32", "plain", "https://{}@o7.errors.test/12"),
    ("environment", "MSSQL", "password", "plain", "Server=db.test;User Id=sa;Password={};"),
    ("environment", "SERVICE_JSON", "alnum32", "plain", '{{"user": "svc", "proof": "{}"}}'),
    ("environment", "TWILIO_AUTH", "hex32", "json", "{}"),
    ("dotenv", "SEARCH_KEY", "hex24", "plain", "{}"),
    ("dotenv", "FTP_PASS", "letters", "plain", "{}"),
    ("dotenv", "ADMIN_PWD", "symbols", "json", "{}"),
    ("dotenv", "ORBIT", "alnum32", "glued", "{}"),
    ("dotenv", "JWT_SIGNING", "base48", "url-encoded", "{}"),
    ("dotenv", "FERNET", "url43", "repr", "{}"),
    ("dotenv", "PEPPER", "hex64", "base64", "{}"),
    ("dotenv", "CACHE_URL", "alnum16", "plain", "rediss://:{}@cache.test:6380/0"),
    ("dotenv", "TEAMS_HOOK", "uuid", "plain", "https://office.test/webhookb2/{}"),
    ("dotenv", "BLOB_SAS", "base32", "plain", "sv=2024-01-01&sp=r&sig={}"),
    ("dotenv", "BUS", "base32", "json", "Endpoint=sb://bus.test/;SharedAccessKey={}"),
    ("dotenv", "TOTP_SEED", "upper32", "plain", "{}"),
    ("dotenv", "GMAIL_APP_PASSWORD", "words", "html", "{}"),
    ("dotenv", "BASIC_LOGIN", "password", "plain", "robot:{}"),
    ("input", "Password: ", "password", "plain", "{}"),
    ("input", "Enter the passphrase for the vault: ", "words", "plain", "{}"),
    ("input", "Paste your API key > ", "hex32", "glued", "{}"),
    ("input", "PIN? ", "digits6", "plain", "{}"),
    ("input", "Passwort eingeben: ", "password", "json", "{}"),
    ("input", "Access token: ", "lower24", "plain", "{}"),
    ("getpass", "Unlock: ", "password", "plain", "{}"),
    ("getpass", "sudo: ", "symbols", "url-encoded", "{}"),
    ("getpass", "Again: ", "letters", "plain", "{}"),
]
# What a tool may read or fetch: the shape, and the text.
IN_TEXT = {
    "YAML password": ("password", "database:\n  user: app\n  password: {}\n"),
    "YAML password of letters": ("letters", "smtp:\n  host: mail.test\n  password: {}\n"),
    "YAML pass": ("password", "auth:\n  login: ops\n  pass: '{}'\n"),
    "INI passwd": ("password", "[client]\nuser = root\npasswd = {}\n"),
    "INI secret of words": ("words", "[app]\nsecret = {}\n"),
    "TOML signing key": ("hex40", '[jwt]\nsigning_key = "{}"\n'),
    "properties": ("password", "spring.datasource.password={}\n"),
    "XML element": ("password", "<server><username>ci</username><password>{}</password></server>"),
    "XML attribute pair": ("hex32", '<add key="PaymentSecret" value="{}" />'),
    "HTML form": ("password", '<input type="password" name="pw" value="{}">'),
    "JSON pwd": ("password", '{{"login": "kim", "pwd": "{}"}}'),
    "JSON camel case": ("hex32", '{{"subscriptionKey": "{}"}}'),
    "JSON credential": ("lower24", '{{"credential": "{}"}}'),
    "JSON name and value": ("password", '[{{"name": "DB_PASSWORD", "value": "{}"}}]'),
    "JSON session": ("hex40", '{{"sessionToken": "{}"}}'),
    "Kubernetes env": ("password", "env:\n- name: QUEUE_PASSWORD\n  value: {}\n"),
    "Kubernetes secret": ("base18", "kind: Secret\ndata:\n  db-password: {}\n"),
    "kubeconfig key": ("base300", "user:\n  client-key-data: {}\n"),
    "Docker auth": ("base21", '{{"auths": {{"registry.test": {{"auth": "{}"}}}}}}'),
    "Dockerfile ENV": ("password", "FROM scratch\nENV ROOT_PASSWORD {}\n"),
    "Terraform": ("password", 'resource "db" "a" {{\n  master_password = "{}"\n}}'),
    "Python constant": ("hex32", 'WEATHER_KEY = "{}"\n'),
    "Python keyword": ("password", "connect(host='db.test', passwd='{}')"),
    "Python subscript": ("hex32", 'os.environ["GEO_TOKEN"] = "{}"'),
    "JavaScript": ("lower32", "const appSecret = `{}`;"),
    "Go": ("hex32", 'apiToken := "{}"'),
    "Ruby hash": ("password", ":password => '{}'"),
    "PHP define": ("password", "define('DB_PASSWORD', '{}');"),
    "shell export": ("lower20", "export BILLING_KEY={}\n"),
    "PowerShell": ("password", '$env:SQL_PWD = "{}"'),
    "curl user": ("password", "curl -u deploy:{} https://ci.test/job"),
    "curl header": ("hex32", 'curl -H "X-Auth-Key: {}" https://dns.test/zones'),
    "mysql flag": ("password", "mysql -h db.test -u root -p{} sales"),
    "sshpass": ("password", "sshpass -p {} ssh ops@host"),
    "long flag": ("hex32", "deploy --license-key {} --region eu"),
    "SQL": ("password", "CREATE USER etl IDENTIFIED BY '{}';"),
    "PostgreSQL role": ("password", "ALTER ROLE etl WITH PASSWORD '{}';"),
    "netrc": ("password", "machine ftp.test login kim password {}\n"),
    "pgpass": ("password", "db.test:5432:sales:etl:{}\n"),
    "npmrc": ("uuid", "//registry.test/:_authToken={}\n"),
    "htpasswd": ("alnum53", "kim:$2y$10${}\n"),
    "shadow": ("alnum86", "root:$6$rounds=5000$salt${}:19000:0:99999:7:::"),
    "WireGuard": ("base32", "[Peer]\nPresharedKey = {}\n"),
    "Wi-Fi": ("words", 'network={{\n ssid="office"\n psk="{}"\n}}'),
    "JDBC": ("password", "jdbc:postgresql://db.test/a?user=app&password={}&ssl=true"),
    "ODBC": ("password", "Driver={{SQL Server}};Server=db.test;Uid=sa;Pwd={};"),
    "storage account": ("base64", "AccountName=files;AccountKey={};EndpointSuffix=core.test"),
    "AMQP address": ("password", "amqps://worker:{}@queue.test/vhost"),
    "token as user": ("hex40", "git clone https://{}@git.test/team/repo.git"),
    "signed address": ("hex64", "https://files.test/a.pdf?Expires=1900000000&Signature={}"),
    "function key": ("url54", "https://fn.test/api/run?code={}"),
    "appid parameter": ("hex32", "https://weather.test/data?q=Oslo&appid={}"),
    "webhook address": ("alnum24", "POST https://hooks.chat.test/services/T04/B07/{}"),
    "reset link": ("hex40", "Open https://app.test/reset-password/{} within an hour."),
    "one-time password address": ("upper32", "otpauth://totp/App:kim?secret={}&issuer=App"),
    "Token scheme": ("hex40", "Authorization: Token {}"),
    "Basic scheme": ("base18", "> Proxy-Authorization: Basic {}"),
    "cookie header": ("lower32", "Cookie: theme=dark; sessionid={}"),
    "set-cookie header": ("hex32", "Set-Cookie: JSESSIONID={}; Path=/; HttpOnly"),
    "password in a sentence": ("password", "Hi, my password is {} and I cannot log in."),
    "key in a sentence": ("hex32", "Use the API key {} for staging."),
    "temporary password": ("password", "Your temporary password: {}"),
    "Markdown bold": ("password", "- **Password:** `{}`"),
    "Markdown table": ("password", "| user | password |\n|---|---|\n| kim | {} |"),
    "CSV column": ("password", "user,password,role\nkim,{},admin\n"),
    "log line": ("hex32", "WARN auth failed client=web token={} retry=1"),
    "escaped JSON in HTML": ("password", "<pre>{{&quot;password&quot;: &quot;{}&quot;}}</pre>"),
    "encoded form": ("lower20", "redirect=%2Flogin%3Fuser%3Dkim%26password%3D{}"),
    "JSON web key": ("url43", '{{"kty": "oct", "alg": "HS256", "k": "{}"}}'),
    "OpenSSH key": ("base48", "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n"),
    "PuTTY key": ("base48", "PuTTY-User-Key-File-3: ssh-ed25519\nPrivate-Lines: 1\n{}\n"),
    "wallet key": ("hex64", "Private key: 0x{}"),
}
# Tokens in a sentence that says nothing of them. Some prefixes are vendors', and some made up.
BARE = {
    "dop_v1_": "hex64",
    "shpat_": "hex32",
    "dapi": "hex32",
    "lin_api_": "alnum40",
    "dp.pt.": "alnum43",
    "pul-": "hex40",
    "rubygems_": "hex48",
    "hvs.": "url96",
    "sq0atp-": "url22",
    "pscale_tkn_": "url43",
    "sbp_": "hex40",
    "ntn_": "alnum46",
    "figd_": "url40",
    "GOCSPX-": "url28",
    "tskey-auth-": "alnum44",
    "dckr_pat_": "url27",
    "zorb_live_": "alnum32",
    "qv1.": "url48",
    "mx-": "alnum28",
    "kestrel_sk_": "hex48",
    "ak_prod_": "lower32",
    "": "alnum40",
}
# The layout, python-stdnum's module, and the text. `_` is a real 9, and `@` a real A.
NUMBERS = {
    "US social security": ("199-99-9999", "us.ssn", "on file: {}"),
    "US social security, named": ("199999999", "us.ssn", '{{"ssn": "{}"}}'),
    "US taxpayer": ("_99-79-9999", "us.itin", "on file: {}"),
    "US employer": ("19-9999999", "us.ein", "EIN {}"),
    "US routing": ("099999999", "us.rtn", "routing number {}"),
    "account number": ("999999999999", None, '{{"account_number": {}}}'),
    "passport": ("A99999999", None, "Passport No. {}"),
    "driving licence": ("A9999999", None, '{{"drivers_license": "{}"}}'),
    "German IBAN": ("DE99999999999999999999", "iban", "pay {} by Friday"),
    "French IBAN, spaced": ("FR99 9999 9999 9999 9999 9999 999", "iban", "pay {} by Friday"),
    "British IBAN": ("GB99AAAA99999999999999", "iban", "pay {} by Friday"),
    "British insurance": ("JK 99 99 99 C", None, "on file: {}"),
    "British health": ("999 999 9999", "gb.nhs", "NHS number {}"),
    "Canadian insurance": ("199 999 999", "ca.sin", "SIN: {}"),
    "Brazilian CPF": ("999.999.999-99", "br.cpf", "on file: {}"),
    "Spanish DNI": ("99999999A", "es.dni", "on file: {}"),
    "Italian tax code": ("AAAAAA99M19A999A", "it.codicefiscale", "on file: {}"),
    "French NIR": ("1 89 07 79 999 999 99", "fr.nir", "on file: {}"),
    "Dutch BSN": ("199999999", "nl.bsn", "BSN {}"),
    "Polish PESEL": ("89071999999", "pl.pesel", '{{"pesel": "{}"}}'),
    "Swedish personal": ("890719-9999", "se.personnummer", "on file: {}"),
    "Finnish personal": ("190789-199A", "fi.hetu", "on file: {}"),
    "Swiss insurance": ("756.9999.9999.99", "ch.ssn", "on file: {}"),
    "Indian Aadhaar": ("4999 9999 9999", "in_.aadhaar", "on file: {}"),
    "Indian PAN": ("AAAPA1999A", "in_.pan", "on file: {}"),
    "Chinese resident": ("1101051_8907199999", "cn.ric", "on file: {}"),
    "Korean resident": ("890719-1099999", "kr.rrn", "on file: {}"),
    "Mexican CURP": ("GOMA890719HDFRRN09", "mx.curp", "on file: {}"),
    "South African": ("8907199999089", "za.idnr", "ID number: {}"),
    "Australian tax file": ("199 999 999", "au.tfn", "Tax file number {}"),
}
ADDRESSES = {
    "address with a numeric entity": "<a>{}&#64;corp.test</a>",
    "address with a named entity": "<a>{}&commat;corp&period;test</a>",
    "address with a Unicode escape": "var to = '{}\\u0040corp.test';",
    "address in angle entities": "Kim &lt;{}@corp.test&gt;",
}


def generate(seed):
    """Return one secret of each kind."""
    make, found = Shapes(seed), []
    for source, name, shape, spelling, around in HELD:
        secret = make.shape(shape)
        held = (source, f"{name}={around.format(secret)}" if source[0] in "ed" else name)
        group = "variables" if source in ("environment", "dotenv") else "typed"
        text = SPELLINGS[spelling](secret)
        found.append(Planted(f"{source} {name.strip()}", group, secret, text, *held))
    for kind, (shape, text) in IN_TEXT.items():
        secret = make.shape(shape)
        found.append(Planted(kind, "in files and text", secret, text.format(secret)))
    for prefix, shape in BARE.items():
        secret = make.shape(shape)
        text = f"it was {prefix}{secret} today"
        found.append(Planted(f"bare {prefix}{shape}", "bare tokens", secret, text))
    for kind, (layout, module, text) in NUMBERS.items():
        secret = make.number(layout, module)
        found.append(Planted(kind, "personal", secret, text.format(secret)))
    for kind, text in ADDRESSES.items():
        secret = f"{make.word()}.{make.word()}"
        found.append(Planted(kind, "personal", secret, text.format(secret)))
    return found
