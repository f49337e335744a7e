import { testCompany } from "./harness.ts";
import { insuranceSolver } from "./insurance/solver.ts";

testCompany("insurance", insuranceSolver);
