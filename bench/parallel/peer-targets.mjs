// The peers' worker module. Each function takes one argument, as some pools allow no more.

const kernels = await import('./kernels.mjs')

export const apply = ({ name, args }) => kernels[name](...args)

export const applyToEach = ({ name, items }) => items.map((item) => kernels[name](item))
