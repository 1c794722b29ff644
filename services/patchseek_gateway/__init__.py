"""The gateway: the HTTP API, the page, the catalogue and the ledger of work."""
