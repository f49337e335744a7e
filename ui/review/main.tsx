import { render } from "preact";
import { App } from "./app.tsx";
import { takeKeyFromLink } from "./session.ts";
import "../report/styles/base.css";
import "../report/styles/trial.css";
import "./review.css";

takeKeyFromLink();
// A link that is opened in a tab which already shows the page does not load it again.
addEventListener("hashchange", () => takeKeyFromLink() && location.reload());
render(<App />, document.body.appendChild(document.createElement("div")));
