/** What the client page has on show, for the Client Page tools. */
export const current = { surface: null };
