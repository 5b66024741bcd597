"""The GitHub Actions workflow for a repository's config."""
