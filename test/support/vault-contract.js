import assert from "node:assert/strict";
import { describe, test } from "node:test";

/** What every back end must do. `open(t)` gives an empty vault. */
export function vaultContract(title, open) {
  describe(`vault contract: ${title}`, () => {
    test("an absent file is null, and removing it succeeds", async (t) => {
      const vault = await open(t);
      assert.equal(await vault.get("absent.json"), null);
      await vault.remove("absent.json");
      assert.deepEqual(await vault.list(""), []);
    });

    test("text comes back exactly, up to the file limit", async (t) => {
      const vault = await open(t);
      for (const content of ["", '\ufeff记忆 🧠\r\n\0"\\', "x".repeat(1_000_000)]) {
        assert.equal(await vault.put("a.json", content), true);
        assert.equal((await vault.get("a.json")).content, content);
      }
      await vault.remove("a.json");
      assert.equal(await vault.get("a.json"), null);
    });

    test("a create-only write never replaces", async (t) => {
      const vault = await open(t);
      assert.equal(await vault.put("a.json", "first", { ifAbsent: true }), true);
      assert.equal(await vault.put("a.json", "second", { ifAbsent: true }), false);
      assert.equal((await vault.get("a.json")).content, "first");
    });

    test("a conditional write needs the current tag of a file that exists", async (t) => {
      const vault = await open(t);
      await vault.put("a.json", "first");
      const { etag } = await vault.get("a.json");
      assert.equal(await vault.put("a.json", "second", { ifMatch: etag }), true);
      assert.equal(await vault.put("a.json", "third", { ifMatch: etag }), false);
      const current = await vault.get("a.json");
      assert.equal(current.content, "second");
      await vault.remove("a.json");
      assert.equal(await vault.put("a.json", "fourth", { ifMatch: current.etag }), false);
      assert.equal(await vault.get("a.json"), null);
    });

    test("a tag that a write tells is the one that the next write needs", async (t) => {
      const vault = await open(t);
      let told;
      await vault.put("a.json", "first", { ifAbsent: true }, (etag) => (told = etag));
      const { etag } = await vault.get("a.json");
      assert.equal(told ?? etag, etag);
      assert.equal(await vault.put("a.json", "second", { ifAbsent: true }, assert.fail), false);
    });

    test("of racing conditional writes exactly one wins", async (t) => {
      const vault = await open(t);
      await vault.put("a.json", "start");
      const { etag } = await vault.get("a.json");
      const won = await Promise.all([..."01234567"].map((writer) => vault.put("a.json", writer, { ifMatch: etag })));
      assert.equal(won.filter(Boolean).length, 1);
      assert.equal((await vault.get("a.json")).content, String(won.indexOf(true)));
    });

    test("a listing is complete, filtered, and counts UTF-8 bytes", async (t) => {
      const vault = await open(t);
      const names = Array.from({ length: 120 }, (_, index) => `in.${index}.json`);
      await Promise.all([...names, "out.json"].map((name) => vault.put(name, "é")));
      const listed = await vault.list("in.");
      assert.deepEqual(listed.map((file) => file.name).sort(), names.sort());
      assert.ok(listed.every((file) => file.size === 2 && file.modifiedAt > 0));
      const { used_bytes, file_count } = await vault.usage();
      assert.deepEqual([used_bytes, file_count], [242, 121]);
    });
  });
}
