"""Fake credentials of many kinds, assembled here so that no scanner finds one in the source."""

import random
import string
from typing import NamedTuple

_random = random.Random(11)
UPPER, HEX = string.ascii_uppercase + "234567", "0123456789abcdef"


class Planted(NamedTuple):
    kind: str
    text: str  # as it would stand in a prompt, a command or an output
    secret: str  # the part that must never be seen again


def _noise(length, alphabet=string.ascii_letters + string.digits):
    return "".join(_random.choices(alphabet, k=length - 1)) + "7"


def _plant(kind, template, *noise):
    secret = _noise(*noise)
    return Planted(kind, template.replace("|", "").replace("PIPE!", "|").replace("SECRET!", secret), secret)


PLANTED = [
    _plant("OpenAI key", "s|k-proj-SECRET!", 48),
    _plant("Anthropic key", "s|k-ant-api03-SECRET!", 80),
    _plant("GitHub token", "gh|p_SECRET!", 36),
    _plant("GitHub fine-grained token", "github|_pat_SECRET!", 82),
    _plant("GitLab token", "gl|pat-SECRET!", 20),
    _plant("AWS access key", "AK|IASECRET!", 16, UPPER),
    _plant("AWS secret key", "aws_secret|_access_key = SECRET!", 40),
    _plant("Google API key", "AI|zaSECRET!", 35),
    _plant("Google access token", "ya|29.SECRET!", 60),
    _plant("Google client secret", "GOC|SPX-SECRET!", 28),
    _plant("Azure storage key", "AccountName=shop;Account|Key=SECRET!==;EndpointSuffix=example.net", 86),
    _plant("Slack token", "xo|xb-1234567890-SECRET!", 24),
    _plant("Slack webhook", "https://hooks.slack|.com/services/T0000/B0000/SECRET!", 24),
    _plant("Discord webhook", "https://discord|.com/api/webhooks/123456789012345678/SECRET!", 68),
    _plant("Stripe key", "s|k_live_SECRET!", 24),
    _plant("Stripe webhook secret", "wh|sec_SECRET!", 32),
    _plant("SendGrid key", "S|G.abcdefghijklmnopqrstuv.SECRET!", 43),
    _plant("Twilio key", "S|KSECRET!", 32, HEX),
    _plant("npm token", "np|m_SECRET!", 36),
    _plant("PyPI token", "py|pi-AgEIcHlwaS5vcmcSECRET!", 60),
    _plant("Hugging Face token", "h|f_SECRET!", 34),
    _plant("Docker token", "dckr|_pat_SECRET!", 27),
    _plant("Vault token", "hv|s.SECRET!", 40),
    _plant("DigitalOcean token", "do|p_v1_SECRET!", 64, HEX),
    _plant("Telegram bot token", "123456789:A|ASECRET!", 33),
    _plant("age key", "AGE-SECRET|-KEY-1SECRET!", 58, UPPER),
    _plant("JWT", "ey|JhbGciOiJIUzI1NiJ9.ey|JzdWIiOiIxMjMifQ.SECRET!", 43),
    _plant("private key", "-----BEGIN RSA PRIV|ATE KEY-----\nSECRET!\nAb==\n-----END RSA PRIV|ATE KEY-----", 64),
    _plant("private key in JSON", '{"key": "-----BEGIN PRIV|ATE KEY-----\\nSECRET!\\n-----END PRIV|ATE KEY-----"}', 64),
    _plant("database URL", "postgres:/|/shop:SECRET!@db.example.com:5432/shop", 14),
    _plant("password with signs in a URL", "postgres:/|/shop:p@ss/SECRET!@db.example.com/shop", 12),
    _plant("storage signature", "https://example.com/a?sv=1&si|g=SECRET!%3D", 20, string.ascii_lowercase),
    _plant("Redis URL", "redis:/|/:SECRET!@cache.example.com", 14),
    _plant("token as a URL's user", "https:/|/SECRET!@git.example.com/shop.git", 32),
    _plant("token in a query", "https://example.com/v1?page=2&access|_token=SECRET!&x=1", 24),
    _plant("signed URL", "https://example.com/a.zip?X-Amz-Sig|nature=SECRET!", 64, HEX),
    _plant("bearer header", "curl -H 'Authorization: Bea|rer SECRET!' https://example.com", 30),
    _plant("basic header", "Authorization: Ba|sic SECRET!=", 27),
    _plant("API key header", "X-Api|-Key: SECRET!", 24),
    _plant("cookie", "Coo|kie: theme=dark; sid=SECRET!", 32),
    _plant("environment variable", "export DB_PASS|WORD=SECRET!", 12),
    _plant("environment dump", "HOME=/home/user\nSHOP_SIGNING|_KEY=SECRET!\nLANG=C", 32),
    _plant("JSON field", '{"client|_secret": "SECRET!", "id": 3}', 24),
    _plant("YAML field", "database:\n  pass|word: SECRET!", 12),
    _plant("XML field", "<pass|word>SECRET!</pass|word>", 12),
    _plant("command-line flag", "deploy --api|-token SECRET! --verbose", 20),
    _plant("curl user", "cu|rl -u admin:SECRET! https://example.com", 12),
    _plant("MySQL flag", "my|sql -u root -pSECRET! shop", 12),
    _plant("docker login", "docker lo|gin -u shop -p SECRET! registry.example.com", 16),
    _plant("netrc", "machine example.com login shop pass|word SECRET!", 14),
    _plant("npmrc", "//registry.example.com/:_auth|Token=SECRET!", 36),
    _plant("Docker config", '{"auths": {"example.com": {"au|th": "SECRET!="}}}', 27),
    _plant("Kubernetes variable", "- name: DB_PASS|WORD\n  value: SECRET!", 12),
    _plant("password on a pipe", "ec|ho SECRET! PIPE! docker login --password-stdin", 16),
    _plant("Go database address", "shop:SECRET!@t|cp(db.example.com:3306)/shop", 12),
    _plant("Markdown field", "**Pass|word:** SECRET!", 12),
    _plant("sentence", "the admin pass|word is SECRET!, try it", 12),
]
