import { defineSuite } from "../../dist/index.js";
import { shop } from "./world.mjs";

export default defineSuite({ worlds: [shop] });
