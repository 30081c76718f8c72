// undici's index loads fetch, WebSocket and more, which takes longer than a whole action. Only a proxy needs it.
declare module "undici/lib/dispatcher/pool.js" {
  export { Pool as default } from "undici";
}
