"""Resolution for JavaScript, TypeScript and what their bundlers load."""
