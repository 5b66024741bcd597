import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";

test("adds the prices", () => assert.equal(total([20, 30]), 50));
test("takes 10 off a large order", () => assert.equal(total([70, 80]), 140));
