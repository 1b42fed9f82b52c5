"""The Manager and the occupants' page: their HTTP interface, and in static/ the pages themselves."""
