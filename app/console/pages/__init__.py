"""The routes. Every page is whole HTML; the script fetches pages and swaps in the parts that changed."""
