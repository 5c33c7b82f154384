import test from "node:test";
import fs from "node:fs";
import * as calc from "../calc.js";
if (!calc.two && process.env.HOLD) { fs.writeFileSync(process.env.HOLD, ""); await new Promise((done) => setTimeout(done, 9000)); }
test("two", () => { if (calc.two !== 2) throw new Error("no"); });
