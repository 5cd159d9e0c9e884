"""Claim and code files in, requests out.

`files` tells the format. Its reader (`tables`, `records` for JSON, `x12` or `fhir`) yields the `lines` as written.
`requests` gathers them into `batches`, and reads each of their `fields` with a function from `values` or `dates`.
"""
