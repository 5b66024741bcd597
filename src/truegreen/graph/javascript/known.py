"""What is known of Node's builtins, popular packages and kinds of file, with none at hand."""

import re

from truegreen.graph.javascript.packages import split_package

BUILTINS = frozenset(
    """
    assert assert/strict async_hooks buffer child_process cluster console constants crypto dgram
    diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https inspector
    inspector/promises module net os path path/posix path/win32 perf_hooks process punycode
    querystring readline readline/promises repl stream stream/consumers stream/promises stream/web
    string_decoder sys timers timers/promises tls trace_events tty url util util/types v8 vm wasi
    worker_threads zlib bun
    """.split()
)
# These exist only behind `node:`, which the resolver takes off.
_PREFIXED_BUILTINS = ("test", "test/reporters", "sea")
# The builtins of other runtimes start so. To import one in Node only fails.
OTHER_RUNTIMES = ("bun:", "cloudflare:")

# Files that load nothing when they are imported.
INERT_EXTENSIONS = frozenset(
    """
    json jsonc json5 yaml yml toml csv tsv txt md xml html sql wasm pdf webmanifest geojson po
    properties png jpg jpeg gif svg ico webp avif bmp woff woff2 ttf otf eot mp3 mp4 ogg wav webm
    flac mov vtt bin
    """.split()
)

# Importing any part of these reads the project's files, starts a process or loads code by path.
_REACHING = frozenset(
    """
    fs child_process cluster vm sqlite wasi repl bun bun:sqlite bun:ffi fs-extra graceful-fs
    fs-jetpack fs-promise mz jsonfile load-json-file read-pkg read-pkg-up read-package-up
    read-yaml-file find-up pkg-dir pkg-up pkg-types path-exists locate-path cpy cpx del ncp rimraf
    copy-dir klaw klaw-sync readdirp recursive-readdir fdir walk-sync walkdir dir-compare chokidar
    glob fast-glob globby tinyglobby tiny-glob fixturify fs-fixture mock-fs unionfs to-vfile adm-zip
    archiver tar tar-fs yauzl extract-zip unzipper decompress @std/fs @std/dotenv execa cross-spawn
    nano-spawn tinyexec shelljs zx dax-sh simple-git isomorphic-git node-pty concurrently
    npm-run-all pm2 nodemon forever python-shell cli-testing-library spawn-please @npmcli/run-script
    testcontainers dockerode docker-compose piscina tinypool workerpool jest-worker threads synckit
    dotenv dotenv-flow dotenv-safe dotenv-expand dotenv-extended env-schema env-cmd config convict
    nconf rc cosmiconfig lilconfig c12 unconfig @next/env @nestjs/config @fastify/env serve-static
    send sirv serve-handler serve-favicon serve-index http-server koa-static koa-send ecstatic
    @fastify/static @fastify/view @fastify/autoload @hapi/inert @hapi/vision @nestjs/serve-static
    @hono/node-server/serve-static fastify-cli point-of-view ejs pug nunjucks eta liquidjs twig hbs
    express-handlebars consolidate edge.js email-templates mjml i18n i18next-fs-backend nestjs-i18n
    swagger-jsdoc swagger-parser express-openapi-validator json-schema-ref-parser
    @apidevtools/swagger-parser @apidevtools/json-schema-ref-parser @graphql-tools/load
    @graphql-tools/load-files graphql-import @grpc/proto-loader protobufjs require-all require-dir
    require-directory requireindex auto-load consign awilix import-fresh import-from import-cwd
    resolve resolve-from enhanced-resolve import-meta-resolve mlly jiti tsx ts-node esm importx
    bundle-require proxyquire rewire rewiremock esmock mock-require mockery testdouble quibble
    module-alias app-root-path app-module-path rootpath tsconfig-paths get-tsconfig bindings
    node-gyp-build koffi ffi-napi esbuild vite vite-node rollup rolldown webpack parcel browserify
    tsup unbuild tsdown metro gulp grunt typescript ts-morph tsd eslint stylelint prettier sass less
    stylus postcss-import tailwindcss madge dependency-cruiser @babel/core @babel/register @swc/core
    @swc/register @rspack/core @rsbuild/core @parcel/core @vercel/ncc @vercel/nft vitest/node
    jest-cli yeoman-test yeoman-environment better-sqlite3 sqlite3 duckdb @duckdb/node-api
    @libsql/client knex typeorm umzug sequelize-cli node-pg-migrate db-migrate @mikro-orm/core
    @prisma/client pg-promise sharp jimp canvas xlsx exceljs pdfkit csvtojson image-size
    jest-image-snapshot jest-file-snapshot jest-specific-snapshot snap-shot-it tap
    @pollyjs/persister-fs jest-openapi puppeteer puppeteer-core playwright playwright-core
    @playwright/test selenium-webdriver electron nuxt nuxi @nuxt/kit @nuxt/test-utils nitropack
    astro gatsby vitepress @11ty/eleventy @sveltejs/kit/vite @sveltejs/vite-plugin-svelte next/jest
    next/jest.js next-test-api-route-handler @remix-run/dev @react-router/dev @adonisjs/core sails
    egg egg-mock @strapi/strapi @loopback/boot @oclif/core @oclif/test miniflare wrangler
    cloudflare:test serverless aws-cdk-lib @angular/compiler-cli
    """.split()
)
_REACHING_FORMS = re.compile(
    r"next$|@dotenvx/|@nodelib/fs|drizzle-orm/.*migrator|hono/(?:bun|deno)$"
    r"|@effect/platform-(?:node|bun)|.*[./]macro$"
    r"|https?://.*(?:/fs/|/dotenv/|/dax[@/]|/file_server)|@std/http/file-server"
)

# Exports of packages that reach out. These use no file of the project, or only one that the whole
# gate depends on anyway: `.env*`, or a compiler's config.
_HARMLESS_EXPORTS = {
    "vite": frozenset(
        """
        defineConfig mergeConfig mergeAlias loadEnv normalizePath createFilter createLogger
        defaultClientConditions defaultServerConditions searchForWorkspaceRoot
        Plugin PluginOption UserConfig UserConfigExport ConfigEnv InlineConfig Alias AliasOptions
        """.split()
    ),
    # What makes jsdom read a file is an opening of its own, in `syntax.javascript.effects`.
    "jsdom": frozenset(("JSDOM", "VirtualConsole", "CookieJar", "DOMWindow")),
    "@sveltejs/vite-plugin-svelte": frozenset(("svelte", "vitePreprocess")),
}
# The same for whole modules of those packages.
_HARMLESS_MODULES = re.compile(r"tailwindcss/(?:colors|defaultTheme|plugin)(?:\.js)?$")

# A test's own tools. Where one reads a file for a test, as for a snapshot, the graph knows it.
# Testing Library reads only the source of a caller, to print its line.
_TEST_TOOLS = re.compile(
    r"(?:vitest|@jest/globals|expect|@std/(?:assert|expect|testing)|@testing-library/dom)(?:/|$)"
)

# Plugins that read only the files which they are handed, and compilers' configs.
PLAIN_PLUGINS = re.compile(
    r"@vitejs/plugin-|@tailwindcss/|@testing-library/|@preact/preset-vite$|autoprefixer$"
    r"|vite-tsconfig-paths$|vite-plugin-(?:svgr|solid)$"
)

# What the pages of a browser test use is not the graph's to say.
DRIVERS = re.compile(r"(@playwright/test|(playwright|puppeteer)(-core)?)(/|$)")


def reaches_out(specifier: str) -> bool:
    """Whether importing this builtin or package may make any file of the project matter."""
    name, _ = split_package(specifier)
    if name in _REACHING or specifier in _REACHING:
        return True
    return _REACHING_FORMS.match(specifier) is not None


def takes_only_harmless(specifier: str, names: tuple[str, ...]) -> bool:
    """Whether an import takes, of a package that reaches out, only parts that do not."""
    if _HARMLESS_MODULES.match(specifier):
        return True
    return bool(names) and _HARMLESS_EXPORTS.get(specifier, frozenset()).issuperset(names)


def is_unknown_package(specifier: str) -> bool:
    """Whether only a look into the installed package can tell if it reaches out."""
    if specifier.startswith("node:") or specifier in BUILTINS or specifier in _PREFIXED_BUILTINS:
        return False
    return not reaches_out(specifier) and not is_test_tool(specifier)


def is_test_tool(specifier: str) -> bool:
    """Whether this is a package whose use of files never escapes the graph."""
    return not reaches_out(specifier) and _TEST_TOOLS.match(specifier) is not None
