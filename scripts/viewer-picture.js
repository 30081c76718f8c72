// Makes docs/viewer.png from an invented memory. Usage: npm run build && node --import tsx scripts/viewer-picture.js
import { pathToFileURL } from "node:url";
import { launchBrowser } from "../test/peers/support/browser.js";
import { localAgent } from "../test/support/agent.js";
import { storeInvented } from "../test/support/invented-history.js";

const agent = localAgent();
await storeInvented(agent, "ops-agent");
const { path } = JSON.parse((await agent.command(["view", "--label", "ops-agent"])).stdout);

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 1320, height: 810 }, timezoneId: "UTC" });
await page.goto(pathToFileURL(path).href);
await page.getByRole("link", { name: /Tidy the deployment notes/ }).click();
await page.getByRole("heading", { name: "Tidy the deployment notes" }).click();
await page.screenshot({ path: "docs/viewer.png" });
await browser.close();
