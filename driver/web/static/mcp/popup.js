export function watchApprovals() {}
