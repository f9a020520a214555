"""An app that `showmigrations` lists as ` (no migrations)`, which misleads whoever counts lines."""
