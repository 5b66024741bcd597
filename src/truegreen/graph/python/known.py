"""What is known of the standard library and popular distributions, with none at hand."""

import sys

# With the modules that only other versions than ours have.
STANDARD = sys.stdlib_module_names | frozenset(
    """
    annotationlib compression aifc asynchat asyncore audioop cgi cgitb chunk crypt distutils imghdr
    imp lib2to3 mailcap nntplib pipes smtpd sndhdr sunau telnetlib uu xdrlib __main__ _typeshed
    """.split()
)
# What is installed wherever pytest runs.
WITH_PYTEST = frozenset(
    "pytest _pytest pluggy py iniconfig packaging pygments typing_extensions".split()
)

# The distributions whose names don't give their modules away, and what each always brings.
PROVIDES = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "boto3": "botocore",
    "django": "asgiref sqlparse",
    "djangorestframework": "rest_framework",
    "djangorestframework_simplejwt": "rest_framework_simplejwt",
    "django_cors_headers": "corsheaders",
    "django_filter": "django_filters",
    "dnspython": "dns",
    "fastapi": "starlette pydantic pydantic_core anyio",
    "flask": "werkzeug jinja2 itsdangerous click markupsafe",
    "gitpython": "git",
    "grpcio": "grpc",
    "httpx": "httpcore anyio certifi idna",
    "jinja2": "markupsafe",
    "matplotlib": "mpl_toolkits numpy",
    "mysqlclient": "mysqldb",
    "opencv_python": "cv2",
    "opencv_python_headless": "cv2",
    "pandas": "numpy dateutil",
    "pillow": "pil",
    "protobuf": "google",
    "pycryptodome": "crypto",
    "pydantic": "pydantic_core annotated_types",
    "pymongo": "bson gridfs",
    "pymupdf": "fitz",
    "requests": "urllib3 certifi idna",
    "scikit_image": "skimage",
    "scikit_learn": "sklearn numpy scipy joblib",
    "scipy": "numpy",
    "setuptools": "pkg_resources",
}

# Importing these, or anything in them, reads the project's files, starts a process or loads code
# by name.
_REACHING = frozenset(
    """
    glob shutil subprocess pkgutil sqlite3 ctypes fileinput filecmp linecache runpy zipimport imp
    site venv zipfile tarfile shelve dbm mmap mailbox netrc configparser gettext doctest pydoc
    compileall py_compile modulefinder pty code pdb http.server logging.config distutils posix nt
    pkg_resources importlib_resources importlib_metadata setuptools pip build cffi pyximport Cython
    aiofiles aiosqlite fsspec fs py.path path watchdog watchfiles wcmatch.glob sh plumbum pexpect
    invoke fabric git pygit2 dulwich docker testcontainers xprocess nox tox dotenv decouple environ
    environs dynaconf hydra omegaconf pydantic_settings starlette.config starlette.staticfiles
    starlette.templating fastapi.staticfiles fastapi.templating mako.lookup aiohttp_jinja2
    whitenoise babel.support django rest_framework pytest_django celery scrapy airflow alembic
    flask_migrate yoyo connexion pyramid venusian stevedore sphinx mkdocs mypy pylint uvicorn
    gunicorn streamlit kedro dbt ansible duckdb h5py netCDF4 tables zarr pyarrow.parquet pyarrow.csv
    pyarrow.dataset rasterio fiona openpyxl xlrd docx pptx fitz pypdf pdfplumber soundfile librosa
    onnxruntime pyspark nbformat nbclient papermill vcr pytest_recording pytest_bdd behave
    approvaltests schemathesis playwright selenium
    """.split()
)
_INSTALLED_AS = ("py", "python_", "django_", "pytest_")


def module_names(distribution: str) -> set[str]:
    """The top-level modules, in lower case, that a normalised distribution name suggests."""
    parts = distribution.split("_")
    names = {"_".join(parts[:count]) for count in range(1, len(parts) + 1)}
    names |= {distribution.removeprefix(prefix) for prefix in _INSTALLED_AS}
    return names | set(PROVIDES.get(distribution, "").split())


def reaches_out(module: str) -> bool:
    """Whether importing this module may make any file of the project matter."""
    parts = module.split(".", 2)
    return parts[0] in _REACHING or ".".join(parts[:2]) in _REACHING
