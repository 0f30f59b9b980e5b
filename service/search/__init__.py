"""Finding people, and keeping the index, the site's adaptation and the model up to date."""
