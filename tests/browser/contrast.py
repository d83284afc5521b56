"""Measures WCAG contrast inside a view. The canvas resolves colours that are mixed in CSS."""

_LOWEST = """root => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of ["white", ...colours]) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map((value) => value / 255)
      .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b;
  };
  const parent = (node) => node.parentElement ?? node.getRootNode().host;
  const backgrounds = (n) => (n ? [...backgrounds(parent(n)), getComputedStyle(n).backgroundColor] : []);
  const hasText = (node) => [...node.childNodes].some((child) => child.nodeType === 3 && child.data.trim());
  const ratios = [...root.querySelectorAll("*")].filter(hasText).map((node) => {
    const behind = backgrounds(node);
    const [a, b] = [luminance(behind), luminance([...behind, getComputedStyle(node).color])];
    return [(Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05), node.outerHTML.slice(0, 200)];
  });
  return ratios.sort((a, b) => a[0] - b[0])[0];
}"""


def assert_readable(view):
    ratio, markup = view.evaluate(_LOWEST)
    assert ratio >= 4.5, f"contrast is {ratio:.2f} in {markup}"
