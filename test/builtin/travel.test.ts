import { testCompany } from "./harness.ts";
import { travelSolver } from "./travel/solver.ts";

testCompany("travel", travelSolver);
