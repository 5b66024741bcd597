// Reads facts from vitest's resolved config.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

const strings = (...values) => values.flat(2).filter((value) => typeof value === "string");
const configFilesOf = ({ config }) => strings(config.configFile, config.configFileDependencies);
const serversOf = (vitest) => [vitest, ...vitest.projects].map(({ vite }) => vite);

/** Type tests form a project of their own, since one file may hold both kinds. */
export function projectName(project, pool) {
  return pool === "typescript" ? `${project.name} (types)`.trim() : project.name;
}

/** Whether each of a project's files has a worker to itself. Vitest 3 keeps the settings for that with the pool's. */
export function isIsolated(config) {
  const { isolate = config.isolate, singleFork, singleThread } = config.poolOptions?.[config.pool] ?? {};
  return isolate !== false && !singleFork && !singleThread;
}

/** The names of the reporters that come with vitest. */
export async function builtInReporters(vitest) {
  const entry = (name) => import(pathToFileURL(join(vitest.distPath, name)));
  const map = (await entry("node.js")).ReportersMap ?? (await entry("reporters.js")).ReportersMap;
  return new Set([...Object.keys(map), "html"]);
}

/** The config's `reporters`, which a `--reporter` argument displaces, each as `[reporter, options]`. */
export async function configuredReporters(vitest) {
  let { test } = vitest.vite.config;
  if (test === vitest.config) {
    // Vitest 5 has overwritten them, so the config is loaded again if it mentions any.
    if (!configFilesOf(vitest.vite).some((file) => readFileSync(file, "utf8").includes("reporters"))) return [];
    const vite = await import(pathToFileURL(createRequire(join(vitest.distPath, "node.js")).resolve("vite")));
    const { mode, configFile, root } = vitest.vite.config;
    test = (await vite.loadConfigFromFile({ command: "serve", mode }, configFile, root)).config.test;
  }
  return [test?.reporters ?? []].flat().map((entry) => (Array.isArray(entry) ? entry : [entry, {}]));
}

export async function describeSuite(vitest, specifications) {
  const reporters = [...(await configuredReporters(vitest)), ...vitest.config.reporters].map((entry) => entry[0]);
  const { globalSetup, coverage, root } = vitest.config;
  const shared = strings(globalSetup, coverage.customProviderModule, reporters).map((path) => resolve(root, path));
  const projects = new Map();
  for (const { project, pool, moduleId } of specifications) {
    const name = projectName(project, pool);
    if (!projects.has(name)) projects.set(name, describeProject(project, pool, shared));
    projects.get(name).tests.push(moduleId);
  }
  // A project that has no test yet gains one as soon as a source file does.
  for (const project of vitest.projects.filter(({ name }) => !projects.has(name))) {
    projects.set(project.name, describeProject(project, project.config.pool, shared));
  }
  return {
    projects: [...projects.values()],
    configs: strings(configFiles(vitest), serversOf(vitest).map(envFilesOf)),
    has_threshold: Boolean(coverage.enabled) && Object.values(coverage.thresholds ?? {}).some(Boolean),
  };
}

export function configFiles(vitest) {
  // oxlint-disable-next-line no-underscore-dangle -- Vitest 3 names its workspace file nowhere else.
  return strings(vitest._workspaceConfigPath, serversOf(vitest).map(configFilesOf));
}

function describeProject(project, pool, shared) {
  const { config } = project;
  const vite = project.vite.config;
  const resolvers = [vite, vite.ssr, ...Object.values(vite.environments ?? {})].map((scope) => scope?.resolve);
  const own = strings(
    ...["setupFiles", "globalSetup", "snapshotSerializers", "snapshotEnvironment"].map((key) => config[key]),
    ...["runner", "diff", "environment", "pool"].map((key) => config[key]),
  );
  return {
    name: projectName(project, pool),
    root: config.root,
    tests: [],
    setup: [...own.map((path) => resolve(config.root, path)), ...shared],
    aliases: vite.resolve.alias.filter(({ find }) => !String(find).includes("@vite\\/")).map(describeAlias),
    conditions: strings(resolvers.map((options) => [options?.conditions, options?.externalConditions].flat())),
    extensions: vite.resolve.extensions,
    loading_plugins: vite.plugins.filter(loadsModules).map(({ name }) => name ?? "without a name"),
    environment: config.environment,
    pool: config.browser?.enabled ? "browser" : String(pool),
    compiles_by_default: compilesByDefault(config, vite),
    exec_argv: strings(config.execArgv, config.poolOptions?.[pool]?.execArgv),
    in_source: config.includeSource?.length > 0,
    typecheck: pool === "typescript",
  };
}

function compilesByDefault(config, { esbuild, oxc }) {
  if (config.experimental?.viteModuleRunner === false || (oxc ?? esbuild) === false) return false;
  return !/tsconfig|onlyRemoveTypeImports|emitDecoratorMetadata/.test(JSON.stringify([esbuild, oxc]));
}

function loadsModules(plugin) {
  return plugin.resolveId || plugin.load || plugin.transform;
}

function describeAlias({ find, replacement, customResolver }) {
  const literal = typeof replacement === "string" && !customResolver;
  return { find: find.source ?? find, flags: find.flags, replacement: literal ? replacement : null };
}

function envFilesOf({ config: { envDir, mode } }) {
  return envDir ? ["", ".local", `.${mode}`, `.${mode}.local`].map((end) => join(envDir, `.env${end}`)) : [];
}
