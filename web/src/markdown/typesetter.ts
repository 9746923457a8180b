// Turns TeX into MathML. It is loaded with the first formula.

import temml from "temml";
import css from "../../node_modules/temml/dist/Temml-Local.css";
import { adopt } from "../styles/adopt.ts";

export function typeset(tex: string, element: HTMLElement, displayMode: boolean): void {
  const root = element.getRootNode();
  if (root instanceof ShadowRoot) adopt(root, css);
  try {
    temml.render(tex, element, { displayMode, throwOnError: true, maxSize: [20, 200] });
  } catch {
    // Models do write wrong TeX. Its source still tells the reader what was meant.
    element.textContent = tex;
  }
}
