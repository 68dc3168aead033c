// Usage: node ioredis-cluster.js HOST:PORT...
// Sets keys to their own names until its input ends, and prints each that was acknowledged.
const { setTimeout: sleep } = require("node:timers/promises");
const { Cluster } = require("ioredis");

const client = new Cluster(process.argv.slice(2));
client.on("error", () => {}); // each command reports its own

async function write(key) {
  await client.set(key, key);
  console.log(key);
}

async function main() {
  for (let n = 0; ; n++) {
    write(`key:${n}`).catch(() => {});
    await sleep(5);
  }
}

process.stdin.on("end", () => process.exit()).resume();
main();
