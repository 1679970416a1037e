/** Lets a finding be copied, whole, by dragging over it. */

export function allowCopying(): void {
  addEventListener("click", (event) => {
    const summary = event.target instanceof Element && !event.target.closest("a") &&
      event.target.closest("summary");
    const selection = getSelection()!;
    // A drag that ends in a title is a click on it too.
    if (summary && !selection.isCollapsed && selection.containsNode(summary, true)) event.preventDefault();
  });
  addEventListener("copy", () => {
    for (const more of document.querySelectorAll<HTMLDetailsElement>(".finding[open] .more")) {
      if (getSelection()!.containsNode(more, true)) more.open = true;
    }
  });
}
