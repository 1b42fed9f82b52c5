"""The configured cameras, and where their pictures may go. Only `opening` and `status` import video libraries."""
