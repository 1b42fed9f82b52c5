// A project's nodes, which are never changed in place.

export const pagesOf = (project) => project.children.filter((node) => node.type === "page");

/** All that a node holds, in the order of drawing. */
export function* within(node) {
  for (const child of node.children) {
    yield child;
    yield* within(child);
  }
}

/** Maps each key to {node, parent}. */
export function indexed(node, parent = null, index = new Map()) {
  index.set(node.key, { node, parent });
  for (const child of node.children) indexed(child, node, index);
  return index;
}

/** The project without the pages that it shares with the other, indexed. */
function indexedBeyond(project, other) {
  const shared = new Set(other.children);
  return indexed({ ...project, children: project.children.filter((page) => !shared.has(page)) });
}

/** Makes the earlier project's index the later one's, reading only the pages that differ. Each keeps its order. */
export function reindex(index, earlier, later) {
  for (const key of indexedBeyond(earlier, later).keys()) index.delete(key);
  index.set(later.key, { node: later, parent: null });
  for (const page of later.children) {
    if (index.has(page.key)) index.set(page.key, { node: page, parent: later });
    else indexed(page, later, index);
  }
}

/** The driver sends only the key of a page that is as it was. */
export function completed(project, earlier) {
  const known = new Map(earlier?.children.map((page) => [page.key, page]));
  return { ...project, children: project.children.map((page) => (page.type ? page : known.get(page.key))) };
}

/** As it will be after those of the edits that set attributes or change an object's container. */
export function withEdits(project, edits) {
  if (!edits.length) return project;
  const index = indexed(project);
  const sets = Map.groupBy(
    edits.filter(({ op }) => op === "set"),
    ({ key }) => key,
  );
  const moves = edits.filter((edit) => edit.op === "move" && edit.index === undefined && index.has(edit.key));
  const homes = new Map(moves.map(({ key, parent }) => [key, parent]));
  const arrivals = Map.groupBy(homes.keys(), (key) => homes.get(key));
  function edited(node) {
    const arrived = (arrivals.get(node.key) ?? []).map((key) => index.get(key).node);
    const children = [...node.children.filter(({ key }) => !homes.has(key)), ...arrived].map(edited);
    const isAlike =
      children.length === node.children.length && children.every((child, at) => child === node.children[at]);
    if (!sets.has(node.key)) return isAlike ? node : { ...node, children };
    const all = new Map([node, ...sets.get(node.key)].flatMap((each) => Object.entries(each.attributes)));
    return { ...node, children, attributes: Object.fromEntries([...all].filter(([, text]) => text !== null)) };
  }
  return edited(project);
}

/** The keys of what is new, changed or in another container. */
export function differing(earlier, later) {
  const [before, after] = [indexedBeyond(earlier, later), indexedBeyond(later, earlier)];
  const look = (entry) => entry && JSON.stringify([entry.parent?.key, entry.node.attributes]);
  const differs = (was, is) => was?.node !== is.node && look(was) !== look(is);
  return [...after.keys()].filter((key) => differs(before.get(key), after.get(key)));
}

export function unusedId(index, stem) {
  const used = new Set([...index.values()].map(({ node }) => node.attributes.id));
  let number = 1;
  while (used.has(stem + number)) number++;
  return stem + number;
}
