require('./smoke.cjs')(require('wakepool')).then(console.log)
