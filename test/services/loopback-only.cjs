// The tests name reserved hosts, which the guard must catch. Should it fail to, nothing leaves this machine.
const dns = require("node:dns");

const { lookup } = dns;
dns.lookup = (host, ...rest) => {
  if (/^(localhost|127\.[\d.]+|::1)$/.test(host)) return lookup(host, ...rest);
  process.nextTick(rest.at(-1), new Error(`A test looked up ${host}, which the guard should have caught.`));
};
