// iOS lays its keyboard over the page instead of shrinking it, and then pans the page.

/** Keeps the CSS variable `--keyboard` at the height that the keyboard covers. */
export function watchKeyboard() {
  for (const name of ["resize", "scroll"]) {
    visualViewport?.addEventListener(name, () => {
      const { height, offsetTop, scale } = /** @type {VisualViewport} */ (visualViewport);
      const covered = scale > 1 ? 0 : Math.max(0, innerHeight - height - offsetTop);
      document.documentElement.style.setProperty("--keyboard", `${covered}px`);
    });
  }
}
