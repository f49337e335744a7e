#!/usr/bin/env node
import { exitOnError } from "./exit.ts";

// Loaded late, so that a broken installation is caught too.
import("./program.ts").then(({ main }) => main()).catch(exitOnError);
