import { render } from "preact";
import { App } from "./app.tsx";
import { unpackPage } from "./unpack.ts";
import "./styles/base.css";
import "./styles/overview.css";
import "./styles/grid.css";
import "./styles/trial.css";

const opening = document.getElementById("opening");
unpackPage().then(
  (page) => {
    opening?.remove();
    render(<App page={page} />, document.body.appendChild(document.createElement("div")));
  },
  (error) => opening?.replaceChildren(`This report cannot be opened (${error}). Write it again with endstate report.`),
);
