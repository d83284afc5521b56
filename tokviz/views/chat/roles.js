// The colour of each role. A role is always named too, so nothing depends on the colour.

const HUES = new Map([
  ["system", 330],
  ["developer", 330],
  ["user", 255],
  ["human", 255],
  ["assistant", 155],
  ["gpt", 155],
  ["model", 155],
  ["function_call", 155],
]);
const OTHER_HUE = 55;

/** Return the style that gives a role's colour to a node. @param {string | null} role */
export const roleStyle = (role) => `--hue:${HUES.get(role) ?? OTHER_HUE}`;
