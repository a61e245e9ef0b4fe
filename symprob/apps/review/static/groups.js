// Which students one decision marks, and the order in which they come.

const neededAPerson = (row) => row.graded === "review" || Boolean(row.outdated);

/**
 * The server says whose answers are equal. Of those, students stay together while their decisions are the same and
 * they are not split off. Deciding moves nobody: the order rests on the grader's marks, and `firsts` remembers who
 * came first.
 */
export function grouped(rows, splitOff, firsts) {
  const sizes = new Map();
  const groups = new Map();
  for (const row of rows) {
    if (neededAPerson(row) || row.status === "review") firsts.add(row.student);
    sizes.set(row.group, (sizes.get(row.group) ?? 0) + 1);
    const key = JSON.stringify([row.group, row.ruling, splitOff.has(row.student) && row.student]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  const statuses = ["review", "wrong", "carried", "missing", "correct"];
  const rank = ([row]) => (firsts.has(row.student) ? 0 : statuses.indexOf(row.graded));
  const size = ([row]) => sizes.get(row.group);
  return [...groups.values()].sort(
    (a, b) => rank(a) - rank(b) || size(b) - size(a) || a[0].group - b[0].group || b.length - a.length,
  );
}
