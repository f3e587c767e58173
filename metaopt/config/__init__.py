"""From YAML and plugins to validated components, and back to documentation."""
