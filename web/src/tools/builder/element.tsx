// Defines <koinon-card-builder>, which edits the JSON in the admin's text box inside it.

import { render } from "preact";
import { adopt } from "../../styles/adopt.ts";
import { activate } from "../../translation.ts";
import { Builder } from "./Builder.tsx";
import css from "./builder.css";

class CardBuilder extends HTMLElement {
  async connectedCallback(): Promise<void> {
    await activate(this.lang);
    const box = this.querySelector("textarea");
    if (!box || this.shadowRoot) return;
    const root = this.attachShadow({ mode: "open" });
    const admin = document.documentElement;
    const followTheme = () => {
      this.dataset.theme = admin.classList.contains("dark") ? "dark" : "light";
    };
    new MutationObserver(followTheme).observe(admin, { attributeFilter: ["class"] });
    followTheme();
    adopt(root, css);
    const starters = JSON.parse(this.getAttribute("starters") ?? "[]");
    render(<Builder box={box} previewUrl={this.getAttribute("preview") ?? ""} starters={starters} />, root);
  }
}

customElements.define("koinon-card-builder", CardBuilder);
