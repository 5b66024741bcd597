// In vitest's main process: notes each module in which a plugin that truegreen does not know has had a hand.
"use strict";

const { guarded, isWatched, journals, settings } = require("./journal.cjs");
const { wrap } = require("./wrap.cjs");

const HOOKS = ["resolveId", "load", "transform"];

const isUnknown = (plugin) => !new RegExp(settings.plain_plugins).test(plugin.name ?? "");
const loadsModules = (plugin) => HOOKS.some((hook) => plugin[hook]);

/** Those that apply. From vite 6 each environment has a list of its own. */
function pluginsOf(server) {
  const scopes = Object.values(server.environments ?? { only: server.config });
  return new Set(scopes.flatMap((scope) => Array.from(scope.plugins)).filter(loadsModules));
}

/** The file behind a module's id. Undefined for a module that is made up, or lies elsewhere. */
function fileOf(id) {
  const path = typeof id === "string" ? id.replace(/\?.*/s, "") : "";
  return path.startsWith("/") && isWatched(path) ? path : undefined;
}

/** Shows that vite still calls the hooks as they were replaced, and did not take the module from a cache. */
const notePassed = guarded((id) => {
  const path = fileOf(id);
  if (path) journals.current.note("passed", path);
});

/** The root stands for a module that no test's record would show. */
const noteHandled = guarded((id) => journals.current.note("handled", fileOf(id) ?? settings.root));

/** Shows `look` the arguments of each call of a hook, and its answer. An error is an answer too. */
function watchHook(plugin, hook, look) {
  const [owner, name] = typeof plugin[hook] === "function" ? [plugin, hook] : [plugin[hook] ?? {}, "handler"];
  wrap(owner, name, {
    apply(target, self, given) {
      const show = (answer) => look(given, answer);
      try {
        const answer = Reflect.apply(target, self, given);
        if (typeof answer?.then === "function") answer.then(show, () => show(true));
        else show(answer);
        return answer;
      } catch (error) {
        show(true);
        throw error;
      }
    },
  });
}

const declines = (answer) => answer === null || answer === undefined;

function watchUnknown(plugin) {
  watchHook(plugin, "resolveId", ([, importer], answer) => {
    if (!declines(answer)) noteHandled(importer);
  });
  watchHook(plugin, "load", ([id], answer) => {
    if (!declines(answer)) noteHandled(id);
  });
  watchHook(plugin, "transform", ([code, id], answer) => {
    if (!declines(answer) && (answer.code ?? answer) !== code) noteHandled(id);
  });
}

/** It costs nothing where every plugin is known. */
const watchPlugins = guarded((server) => {
  const plugins = [...pluginsOf(server)];
  const unknown = plugins.filter(isUnknown);
  const configured = server.config.plugins.filter(loadsModules);
  if (unknown.length === 0 && !configured.some(isUnknown)) return;
  for (const plugin of unknown) watchUnknown(plugin);
  // Vite gives this one every script.
  const analysis = plugins.filter(({ name }) => name === "vite:import-analysis");
  for (const plugin of analysis) watchHook(plugin, "transform", ([, id]) => notePassed(id));
});

module.exports = { watchPlugins };
