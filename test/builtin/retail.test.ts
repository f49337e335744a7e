import { testCompany } from "./harness.ts";
import { retailSolver } from "./retail/solver.ts";

testCompany("retail", retailSolver);
