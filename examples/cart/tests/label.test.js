import assert from "node:assert/strict";
import { test } from "node:test";
import { label } from "../src/cart.js";

test("counts one item", () => assert.equal(label([20]), "1 item"));
test("counts several", () => assert.equal(label([20, 30]), "2 items"));
