import { testCompany } from "./harness.ts";
import { neobankSolver } from "./neobank/solver.ts";

testCompany("neobank", neobankSolver);
