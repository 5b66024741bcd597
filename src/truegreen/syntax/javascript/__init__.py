"""The `Language` for JavaScript, TypeScript, Vue and Svelte, in `language`, and its readers."""
