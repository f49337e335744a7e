import { consultingSolver } from "./consulting/solver.ts";
import { testCompany } from "./harness.ts";

testCompany("consulting", consultingSolver);
