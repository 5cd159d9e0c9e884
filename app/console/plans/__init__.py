"""Plans as the pages need them: reading an upload, finding a provision, and showing a page."""
