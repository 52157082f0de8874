"""Django's settings. An installation sets them through REPLYGATE_* environment variables."""

import hashlib
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url

from replygate.home import home_folder, secret_keys, switched_on

HOME = home_folder()
SECRET_KEY, *SECRET_KEY_FALLBACKS = secret_keys()
DATABASE_URL = os.environ.get("REPLYGATE_DATABASE_URL", "")
ALLOW_PRIVATE_HOSTS = switched_on("REPLYGATE_ALLOW_PRIVATE_HOSTS")
METRICS_TOKEN = os.environ.get("REPLYGATE_METRICS_TOKEN", "")
BASE_URL = os.environ.get("REPLYGATE_URL", "http://127.0.0.1:8000").rstrip("/")

SQLITE: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "replygate.sqlite3",
    "OPTIONS": {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # FULL, since a send's claim must outlive a power cut.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;",
    },
    "TEST": {"NAME": HOME / "test.sqlite3"},
    "CONN_MAX_AGE": None,
}
DATABASES: dict[str, Any] = {"default": SQLITE}
if DATABASE_URL:
    if not DATABASE_URL.startswith(("postgres://", "postgresql://")):
        raise SystemExit("REPLYGATE_DATABASE_URL must look like postgresql://user:password@host/database.")
    DATABASES["default"] = dj_database_url.parse(DATABASE_URL, conn_max_age=600, conn_health_checks=True)
    # A frozen worker must not keep its row locks from the one that takes over.
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("options", "-c idle_in_transaction_session_timeout=20s")
    DATABASES["default"]["OPTIONS"].setdefault("connect_timeout", 10)

INSTALLED_APPS = [
    "replygate.interfaces.web",  # first, so that its templates replace allauth's
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "replygate.apps.jobs",
    "replygate.apps.accounts",
    "replygate.apps.notices",
    "replygate.apps.rules",
    "replygate.apps.knowledge",
    "replygate.apps.inbox",
    "replygate.apps.cases",
    "replygate.apps.learning",
    "replygate.apps.chat",
    "replygate.apps.ops",
]

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
USE_TZ = True
TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "replygate.logs.JsonFormatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "replygate": {"level": os.environ.get("REPLYGATE_LOG_LEVEL", "").strip().upper() or "WARNING"},
        "django.request": {"level": "ERROR"},  # a refused address may hold a one-time key
    },
}

# The web app

ROOT_URLCONF = "replygate.interfaces.web.urls"
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "replygate.interfaces.web.middleware.KnownHostMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "replygate.interfaces.web.access.template_context",
            ]
        },
    }
]
DATA_UPLOAD_MAX_MEMORY_SIZE = 25 * 1024 * 1024  # an API call carries a reply's files in base64
STATIC_URL = "/static/"
STATIC_ROOT = (
    Path(__file__).parent / "interfaces" / "web" / "static"
)  # served from the package, so nothing is collected
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "accounts_cacheentry",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "frame-src": ["'self'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
        "base-uri": ["'none'"],
    }
}

_ADDRESS = urlsplit(BASE_URL)
if _ADDRESS.scheme not in ("http", "https") or not _ADDRESS.hostname or _ADDRESS.path:
    raise SystemExit(f"REPLYGATE_URL is {BASE_URL}. Write it like https://replygate.shop.example, without a path.")
_HOST = f"[{_ADDRESS.hostname}]" if ":" in _ADDRESS.hostname else _ADDRESS.hostname
ALLOWED_HOSTS = [_HOST, "127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS = [BASE_URL]
# Browsers share cookies between ports, so the demo would otherwise sign people out of a real installation.
SESSION_COOKIE_NAME = f"replygate_{hashlib.sha256(BASE_URL.encode()).hexdigest()[:8]}"
_HTTPS = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _ADDRESS.scheme == "https"
# Replygate speaks plain HTTP, so an https address means that a proxy stands in front.
ALLAUTH_TRUSTED_PROXY_COUNT = int(os.environ.get("REPLYGATE_PROXIES") or _HTTPS)
SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if _HTTPS else None
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _HTTPS else 0

# Accounts

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
PASSWORD_RESET_TIMEOUT = 3 * 3600
ACCOUNT_ADAPTER = "replygate.interfaces.web.accounts.adapters.AccountAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "none"  # accounts come from invitations alone
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = ""
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
MFA_ADAPTER = "replygate.interfaces.web.accounts.adapters.TwoFactorAdapter"
MFA_SUPPORTED_TYPES = ["totp", "recovery_codes"]
MFA_TOTP_ISSUER = "Replygate"
MFA_TOTP_TOLERANCE = 1
MFA_ALLOW_UNVERIFIED_EMAIL = True

OIDC_ISSUER = os.environ.get("REPLYGATE_OIDC_ISSUER", "").strip()
OIDC_NAME = os.environ.get("REPLYGATE_OIDC_NAME") or "single sign-on"
if OIDC_ISSUER:  # only then, since these apps slow the start of every command
    INSTALLED_APPS += ["allauth.socialaccount", "allauth.socialaccount.providers.openid_connect"]
    SOCIALACCOUNT_ADAPTER = "replygate.interfaces.web.accounts.single_sign_on.SingleSignOnAdapter"
    SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
    _OIDC_APP = {
        "provider_id": "sso",
        "name": OIDC_NAME,
        "client_id": os.environ.get("REPLYGATE_OIDC_CLIENT_ID", ""),
        "secret": os.environ.get("REPLYGATE_OIDC_CLIENT_SECRET", ""),
        "settings": {
            "server_url": OIDC_ISSUER.rstrip("/"),
            "oauth_pkce_enabled": True,
            "verified_email": switched_on("REPLYGATE_OIDC_TRUST_EMAIL"),
        },
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_OIDC_APP]}}

# The installation's own mail: invitations, password resets and notices. Never a reply to a customer.

EMAIL_HOST = os.environ.get("REPLYGATE_SMTP_HOST", "").strip()
_SMTP_PORT = os.environ.get("REPLYGATE_SMTP_PORT", "").strip()
_SMTP_SECURITY = os.environ.get("REPLYGATE_SMTP_SECURITY", "").strip().lower()
EMAIL_USE_SSL = _SMTP_SECURITY == "tls" or (not _SMTP_SECURITY and _SMTP_PORT == "465")
EMAIL_USE_TLS = not EMAIL_USE_SSL and _SMTP_SECURITY != "none"
EMAIL_PORT = int(_SMTP_PORT or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25))
EMAIL_HOST_USER = os.environ.get("REPLYGATE_SMTP_USERNAME", "")
EMAIL_HOST_PASSWORD = os.environ.get("REPLYGATE_SMTP_PASSWORD", "")
EMAIL_TIMEOUT = 20
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if EMAIL_HOST else 'dummy'}.EmailBackend"
DEFAULT_FROM_EMAIL = os.environ.get("REPLYGATE_SMTP_FROM") or (
    EMAIL_HOST_USER if "@" in EMAIL_HOST_USER else f"replygate@{_HOST}"
)
