"""Made-up credentials, in pieces so that no scanner takes them for real ones."""

import base64
from xml.sax.saxutils import quoteattr

RANDOM = "Zq8xT2mK9vLp4Wn7" + "Rb3Yc6Hd1Fg5Js0AeUiO"
WORD = "hunter2x"
GITHUB = "ghp" + "_" + RANDOM
JWT = "eyJ" + "hbGciOiJSUzI1NiJ9.eyJ" + "pc3MiOiJleGFtcGxlIn0." + RANDOM + "-_x"
HEX = "0a1b2c3d" * 4

# Each has `{}` where a secret of any shape stands.
PLACES = [
    "password={}",
    "password={} was refused",
    "password: {}",
    "password = {}",
    "password = '{}'",
    "Login(user='me', password='{}')",
    "DB_PASSWORD={}",
    "PGPASSWORD={} psql",
    "DB_PASS={}",
    "spring.datasource.password={}",
    "client_secret={}&scope=all",
    "AWS_SECRET_ACCESS_KEY={}",
    "token={}",
    "DEPLOY_TOKEN: {}",
    "accessToken: {}",
    "api_key={}",
    "X-Api-Key: {}",
    "PRIVATE-TOKEN: {}",
    '{{"password": "{}", "user": "me"}}',
    '{{"token":"{}"}}',
    '{{\\"secret\\":\\"{}\\"}}',
    "{{'api_key': b'{}'}}",
    "{{:password=>'{}'}}",
    "{{user=me, password={}, retries=none}}",
    "env['PASSWORD'] = '{}'",
    "<password>{}</password>",
    '<property name="db.password" value="{}"/>',
    "deploy --password {} --verbose",
    "deploy --token={}",
    "deploy --api-key {}",
    "Command ['deploy', '--token', '{}'] timed out",
    "Command ['docker', 'login', '-u', 'me', '-p', '{}'] timed out",
    "docker login -u me -p {} registry",
    "mysql -uroot -p{} shop",
    "sshpass -p {} ssh",
    "redis-cli -a {} ping",
    "curl -sS -u me:{} example",
    "-Dsonar.login={}",
    "Authorization: Bearer {}",
    "authorization: token {}",
    "Proxy-Authorization: Basic {}",
    "{{'Authorization': 'Bearer {}'}}",
    "Authorization=[Bearer {}]",
    'Authorization: Digest username="me", response="{}"',
    "sent Bearer {} twice",
    "Cookie: theme=dark; sid={}",
    "Set-Cookie: session={}; HttpOnly",
    "postgresql://me:{}@db/shop",
    "redis://:{}@cache:6379/0",
    "MONGODB+SRV://me:a/b@{}@db/shop",
    "jdbc:mysql://db/shop?user=me&password={}",
    "jdbc:sqlserver://db;user=me;password={};encrypt=true",
    "jdbc:oracle:thin:me/{}@db:1521:shop",
    "Server=db;Uid=me;Pwd={};",
    "AccountName=shop;AccountKey={};EndpointSuffix=example",
    "me:{}@tcp(db:3306)/shop",
    "CREATE USER me IDENTIFIED BY '{}'",
    "ALTER ROLE me PASSWORD '{}'",
    "get(auth=('me', '{}'))",
    "GET /builds?sig={}&page=last",
    "GET /builds?X-Amz-Signature={}",
    "GET /login?next=%2Fbuilds%3Ftoken%3D{}",
    "https://hooks.slack" + ".com/services/T0/B0/{}",
    "https://discord" + ".com/api/webhooks/12/{}",
    "-----BEGIN RSA " + "PRIVATE KEY----- {}",
]

TOKENS = [
    GITHUB,
    "ghp" + "_" + "a" * 36,
    "ghs" + "_12345_" + JWT,
    "github" + "_pat_" + RANDOM[:22] + "_" + RANDOM + RANDOM[:23],
    "tbu" + "_" + HEX * 2,
    JWT,
    "AKIA" + "Q3EGRT5YHN7UJM2K",
    "glpat" + "-" + RANDOM[:20],
    "xoxb" + "-1234567890-1234567890123-" + RANDOM[:24],
    "npm" + "_" + RANDOM,
    "AIza" + RANDOM[:35],
    "sk" + "_live_" + RANDOM[:24],
    "dop" + "_v1_" + HEX * 2,
    "dckr" + "_pat_" + RANDOM[:27],
    "rubygems" + "_" + (HEX * 2)[:48],
]

BASIC = base64.b64encode(f"me:{WORD}".encode()).decode()

ORDINARY = [
    "SyntaxError: Unexpected token '<'",
    "Unexpected token: punc ())",
    "unexpected token: 'uint32_t'",
    "token: expected IDENT",
    "expected token=IDENT",
    "Token(token=NEWLINE, line=3)",
    "unknown start of token: \\u{201c}",
    "invalid token: expired",
    "InvalidTokenError: Signature has expired",
    "test_password_reset failed",
    "test_ghp_token_is_refused",
    "auth::token::tests::parse_secret",
    "--- PASS: TestToken2 (0.01s)",
    "pass=12 fail=1",
    "password: must be at least 8 characters",
    "password=None",
    "password=***",
    "password=${DB_PASSWORD}",
    "password authentication failed for user",
    "Access denied for user (using password: YES)",
    'secret "example-secret-1" not found',
    "secret: not found",
    "token = self.next_token()",
    'password = os.environ["PW"]',
    "assert token == 'abc'",
    "option --password is required",
    "docker login --password-stdin registry",
    "Bearer token is missing",
    'WWW-Authenticate: Bearer realm="example"',
    "Basic authentication is off",
    "PWD=/home/runner/work",
    "botocore.credentials:credentials.py:1102 Found none",
    "KeyError: 'password'",
    "missing fields: ['password', 'email']",
    "cache key=user123 was evicted",
    "commit 3f786850e387550fdab836ed7e6dc881de23001b is unknown",
    "undefined reference to `_ZNSt6vectorIiSaIiEE9push_backERKi'",
    "OntopRDF4JInMemoryTest.testUTF8ToBase64URLSafeV2",
    "git@example.org:widgets/widgets.git",
    "https://example.org:8443/@scope/widgets?page=2&key=SHOP-4",
]


def report(message=None, name="refuses a stranger", inside=""):
    """A JUnit report of one test, which fails if there is a `message`."""
    failure = "" if message is None else f"<failure message={quoteattr(message)}/>"
    case = f'<testcase classname="the shop" name={quoteattr(name)}>{failure}{inside}</testcase>'
    return f"<testsuite>{case}</testsuite>".encode()
