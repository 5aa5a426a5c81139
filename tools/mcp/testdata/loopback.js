// Preloaded into server-everything, which would bind every interface: binds a free loopback port and prints its URL.
import http from "node:http";

const listen = http.Server.prototype.listen;
http.Server.prototype.listen = function () {
  return listen.call(this, 0, "127.0.0.1", () => console.log(`http://127.0.0.1:${this.address().port}/mcp`));
};
