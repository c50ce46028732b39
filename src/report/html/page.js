/* The page is whole without this. It adds sorting, hovering, zooming and the sliders. Text is only ever set as text. */
'use strict';
(() => {
	const all = (selector, root = document) => [...root.querySelectorAll(selector)];
	const add = (parent, tag, properties) => parent.appendChild(Object.assign(document.createElement(tag), properties));
	const SIDE = 1000;
	const UNITS = {
		ns: 1, 'µs': 1e3, ms: 1e6, s: 1e9, min: 6e10, h: 3.6e12, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30, TiB: 2 ** 40,
	};
	const PREFIXES = {'µ': 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9};

	function valueOf(text) {
		const [, digits, unit] = /^([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?) ?(\S*)/.exec(text) ?? [];
		return digits * (UNITS[unit] ?? (/^.(Hz|W|J|\/s)$/.test(unit) && PREFIXES[unit[0]] || 1));
	}

	/* Blank cells come last either way. */
	function sorted(rows, textOf, isNumber, falls) {
		const {compare} = new Intl.Collator(undefined, {numeric: true});
		const keyed = rows.map(row => ({row, key: isNumber ? valueOf(textOf(row)) : textOf(row)}));
		const isBlank = ({key}) => isNumber ? isNaN(key) : !key;
		keyed.sort((a, b) =>
			isBlank(a) - isBlank(b) || (falls ? -1 : 1) * (isNumber ? a.key - b.key : compare(a.key, b.key)));
		return keyed.map(({row}) => row);
	}

	/* A table whose rows are in the script before it, and are shown a page at a time. */
	class LongTable {
		constructor(script) {
			const box = script.nextElementSibling;
			Object.assign(this, JSON.parse(script.textContent));
			this.table = box.querySelector('table');
			this.model = this.table.tBodies[0].rows[0];
			this.pageSize = this.table.tBodies[0].rows.length;
			this.width = this.model.cells.length - 1;
			this.order = Array.from({length: this.cells.length / this.width}, (_, row) => row);
			const bar = box.parentNode.insertBefore(document.createElement('div'), box);
			bar.className = 'pager';
			this.search = add(bar, 'input', {type: 'search', placeholder: 'Filter', ariaLabel: 'Filter the rows',
				oninput: () => this.filter()});
			this.status = add(bar, 'span', {role: 'status'});
			const tools = add(bar, 'span', {className: 'tools'});
			for (const [textContent, title, step] of [['←', 'Previous rows', -1], ['→', 'Next rows', 1]])
				add(tools, 'button', {textContent, title, ariaLabel: title, onclick: () => this.turn(step)});
			this.filter();
		}

		text(row, column) { return column ? this.texts[this.cells[row * this.width + column - 1]] : `${row + 1}`; }

		sort(column, isNumber, falls) {
			this.order = sorted(this.order, row => this.text(row, column), isNumber, falls);
			this.filter();
		}

		filter() {
			const wanted = this.search.value.trim().toLowerCase();
			const isMatch = this.texts.map(text => text.toLowerCase().includes(wanted));
			this.shown = this.order.filter(row => wanted === `${row + 1}` ||
				this.cells.slice(row * this.width, (row + 1) * this.width).some(text => isMatch[text]));
			this.page = 0;
			this.turn(0);
		}

		turn(step) {
			this.page = Math.max(Math.min(this.page + step, Math.ceil(this.shown.length / this.pageSize) - 1), 0);
			const first = this.page * this.pageSize;
			const rows = this.shown.slice(first, first + this.pageSize);
			this.table.tBodies[0].replaceChildren(...rows.map(row => {
				const line = this.model.cloneNode(true);
				[...line.cells].forEach((cell, column) => cell.textContent = this.text(row, column));
				return line;
			}));
			this.status.textContent =
				rows.length ? `${first + 1} to ${first + rows.length} of ${this.shown.length}` : 'No row matches';
		}
	}

	const longTables = all('script.rows').map(script => new LongTable(script));

	function sortBy(head) {
		const table = head.closest('table');
		const body = table.tBodies[0];
		const isNumber = head.classList.contains('r');
		const falls = head.ariaSort ? head.ariaSort === 'ascending' : isNumber;
		const long = longTables.find(one => one.table === table);
		if (long)
			long.sort(head.cellIndex, isNumber, falls);
		else
			body.append(...sorted([...body.rows], row => row.cells[head.cellIndex].textContent, isNumber, falls));
		all('th', head.parentNode).forEach(other => other.removeAttribute('aria-sort'));
		head.ariaSort = falls ? 'descending' : 'ascending';
	}

	function numbers(text, isDelta, quantum = 1) {
		let sum = 0;
		return text ? Float64Array.from(text.split(','), word => isDelta ? (sum += +word) * quantum : +word) : null;
	}

	/* The first index whose value is not below x. */
	function place(values, x) {
		let low = 0;
		for (let high = values.length; low < high;) {
			const middle = (low + high) >> 1;
			if (values[middle] < x) low = middle + 1; else high = middle;
		}
		return low;
	}

	class Plot {
		constructor(figure) {
			this.figure = figure;
			this.area = figure.querySelector('.area');
			[this.least, this.most, this.bottom, this.top] = figure.dataset.range.split(' ').map(Number);
			[this.from, this.to] = [this.least, this.most];
			this.isTimed = figure.classList.contains('timed');
			this.cursor = add(this.area, 'div', {className: 'cursor', hidden: true});
			this.choice = add(this.area, 'div', {className: 'choice', hidden: true});
			this.tip = add(this.area, 'div', {className: 'tip', hidden: true, role: 'status'});
			this.listen();
			if (this.isTimed && !figure.classList.contains('low'))
				this.addTools();
		}

		get series() {
			return this.decoded ??= all('path[data-x]', this.figure).map(path => ({
				path, name: path.dataset.name, labels: path.dataset.labels?.split('\n'),
				x: numbers(path.dataset.x, true, +this.figure.dataset.quantum), y: numbers(path.dataset.y),
				frames: numbers(path.dataset.frames, true), xPerY: +(path.dataset.xPerY ?? 0),
			}));
		}

		share(x) { return (x - this.from) / (this.to - this.from); }

		pointed(event) {
			const box = this.area.getBoundingClientRect();
			return this.from + Math.min(Math.max((event.clientX - box.left) / box.width, 0), 1) * (this.to - this.from);
		}

		/* Among frames, the pointer finds the slowest that is near, so that a spike need not be hit exactly. */
		nearest({x, y, frames}, at, reach) {
			let best = Math.min(place(x, at), x.length - 1);
			if (best > 0 && at - x[best - 1] < x[best] - at) best--;
			for (let i = place(x, at - reach); frames && x[i] <= at + reach; i++)
				best = y[i] > y[best] ? i : best;
			return best;
		}

		show(at, reach = 0) {
			const {xUnit, yUnit} = this.figure.dataset;
			const found = this.series.map(one => [one, this.nearest(one, at, reach)]);
			const [first, index] =
				found.reduce((a, b) => Math.abs(b[0].x[b[1]] - at) < Math.abs(a[0].x[a[1]] - at) ? b : a);
			const share = this.share(this.at = first.x[index]);
			this.tip.textContent = [first.labels?.[index] ?? `${+this.at.toPrecision(this.isTimed ? 8 : 4)} ${xUnit}`,
				...found.map(([one, i]) => `${one.name ? one.name + ': ' : ''}${one.y[i]} ${yUnit}` +
					(one.frames ? ` (frame ${one.frames[i]})` : ''))].join('\n');
			this.cursor.style.left = `${share * 100}%`;
			this.tip.style.left = share < 0.5 ? `calc(${Math.max(share, 0) * 100}% + 10px)` : '';
			this.tip.style.right = share < 0.5 ? '' : `calc(${Math.max(1 - share, 0) * 100}% + 10px)`;
			this.tip.hidden = false;
			this.cursor.hidden = share < 0 || share > 1;
		}

		hide() { this.cursor.hidden = this.tip.hidden = true; }

		press(event) {
			const middle = this.at ?? (this.from + this.to) / 2;
			const direction = {ArrowLeft: -1, ArrowRight: 1}[event.key];
			const factor = this.isTimed && {'+': 0.5, '=': 0.5, '-': 2, '0': Infinity, Escape: Infinity}[event.key];
			if (event.ctrlKey || event.metaKey || event.altKey || !(direction || factor))
				return;
			event.preventDefault();
			if (factor)
				return this.scale(factor, middle);
			const {x} = this.series[0];
			const width = this.to - this.from;
			const step = width / (event.shiftKey ? 10 : 200);
			const next = x[Math.min(Math.max(place(x, middle) + direction, 0), x.length - 1)];
			const isFar = Math.abs(next - middle) >= step;
			const at = isFar ? next : middle + direction * step;
			if (this.isTimed && (at < this.from || at > this.to))
				zoom(at - width / 2, at + width / 2);
			this.show(at, isFar ? 0 : step * 0.99);
		}

		listen() {
			const {area, choice} = this;
			let start = null;
			area.onpointerdown = event => {
				start = this.isTimed ? this.pointed(event) : null;
				area.onpointermove(event);
				if (event.isTrusted) area.setPointerCapture(event.pointerId);
			};
			area.onpointermove = event => {
				const at = this.pointed(event);
				this.show(at, (this.to - this.from) * 3 / area.clientWidth);
				choice.hidden = start === null;
				choice.style.left = `${this.share(Math.min(start, at)) * 100}%`;
				choice.style.right = `${100 - this.share(Math.max(start, at)) * 100}%`;
			};
			area.onpointerup = area.onpointercancel = event => {
				const at = this.pointed(event);
				if (event.type === 'pointerup' && start !== null && Math.abs(this.share(at) - this.share(start)) > 0.01)
					zoom(Math.min(start, at), Math.max(start, at));
				start = null;
				choice.hidden = true;
			};
			area.onpointerleave = event => event.pointerType === 'touch' || this.hide();
			area.onblur = () => this.hide();
			area.ondblclick = () => this.isTimed && this.scale(Infinity);
			area.onkeydown = event => this.press(event);
		}

		scale(factor, middle = (this.from + this.to) / 2) {
			const half = Math.min((this.to - this.from) * factor, this.most - this.least) / 2;
			zoom(middle - half, middle + half);
		}

		addTools() {
			const tools = add(this.figure.querySelector('figcaption'), 'span', {className: 'tools'});
			const pan = share => this.scale(1, this.from + (this.to - this.from) * share);
			[['←', 'Earlier', () => pan(0)], ['→', 'Later', () => pan(1)], ['+', 'Zoom in', () => this.scale(0.5)],
				['−', 'Zoom out', () => this.scale(2)], ['all', 'Show all', () => this.scale(Infinity)],
			].forEach(([textContent, title, onclick]) =>
				add(tools, 'button', {textContent, title, ariaLabel: title, onclick}));
			add(this.figure, 'p', {textContent: 'Drag to choose a range, double-click for all. Keys: ← → + − 0.'});
			if (this.figure.dataset.figures)
				this.range = add(this.figure, 'p', {className: 'range', hidden: true, role: 'status'});
		}

		/* Where frames were thinned, their numbers still give the mean. Percentiles would be false. */
		describeRange({name, x, y, frames}) {
			const {figures, xUnit, yUnit} = this.figure.dataset;
			const [first, end] = [this.from, this.to].map(at => place(x, at + this.figure.dataset.quantum / 2));
			const times = y.slice(first, end).sort();
			const short = value => +value.toPrecision(3);
			const rate = (time, unit) => `${short(1e9 / (time * UNITS[unit]))} fps`;
			const mean = values => values.reduce((a, b) => a + b) / values.length;
			const rank = share => `${short(times[Math.ceil(share * times.length) - 1])} ${yUnit}`;
			let words = ['too few frames'];
			if (times.length > 1 && figures === 'all') {
				words = [`${times.length} frames`, rate(mean(times), yUnit),
					`1% low ${rate(mean(times.slice(-Math.ceil(times.length / 100))), yUnit)}`,
					`median ${rank(0.5)}`, `99th percentile ${rank(0.99)}`, `slowest ${rank(1)}`];
			} else if (times.length > 1) {
				const each = (x[end - 1] - x[first]) / (frames[end - 1] - frames[first]);
				words = [rate(each, xUnit), `slowest ${rank(1)}`];
			}
			return `${name ? name + ': ' : ''}${words.join(', ')}`;
		}

		showRange() {
			const {figures, cut, xUnit} = this.figure.dataset;
			const [from, to] = [this.from, this.to].map(at => `${+(at * UNITS[xUnit] / 1e9).toFixed(6)}s`);
			const lines = figures === 'none' ? [] : this.series.map(one => this.describeRange(one));
			if (cut)
				lines.push(`All its figures: framelab report --from ${from} --to ${to} PATH`);
			this.range.textContent = lines.join('\n');
			this.range.hidden = this.to - this.from >= this.most - this.least;
		}

		/* Each column keeps its lowest and its highest value. A frame that is wider than a column is a step. */
		trace({path, x, y, xPerY}) {
			const scale = this.figure.dataset.log ? Math.log : Number;
			const [bottom, top] = [scale(this.bottom), scale(this.top)];
			const end = Math.min(place(x, this.to) + 1, x.length);
			const isStep = i => y[i] * xPerY > (this.to - this.from) / SIDE;
			const words = [];
			const goTo = (at, value) => words.push(`${(this.share(at) * SIDE).toFixed(1)} ` +
				`${((top - scale(value)) / (top - bottom) * SIDE).toFixed(1)}`);
			let previous = null;
			for (let i = Math.max(place(x, this.from) - 1, 0); i < end;) {
				let [low, high] = [i, i];
				for (const column = Math.floor(this.share(x[i]) * SIDE);
					i < end && this.share(x[i]) * SIDE < column + 1; i++)
					[low, high] = [y[i] < y[low] ? i : low, y[i] > y[high] ? i : high];
				for (const kept of new Set([Math.min(low, high), Math.max(low, high)])) {
					const start = Math.max(x[kept] - y[kept] * xPerY, x[previous] ?? -Infinity);
					if (previous !== null && isStep(previous))
						goTo(x[previous], y[kept]);
					else if (previous !== null && isStep(kept))
						goTo(start, y[previous]);
					if (isStep(kept))
						goTo(start, y[kept]);
					goTo(x[kept], y[kept]);
					previous = kept;
				}
			}
			path.setAttribute('d', `M${words.join(' ')}`);
		}

		draw() {
			const ticks = this.figure.querySelector('.ticks');
			const rough = (this.to - this.from) / Math.max(this.area.clientWidth / 110, 2);
			const power = 10 ** Math.floor(Math.log10(rough));
			const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough * 0.999);
			const model = this.tick ??= ticks.firstElementChild;
			ticks.replaceChildren();
			for (let i = Math.ceil(this.from / step); i * step <= this.to; i++) {
				const tick = ticks.appendChild(model.cloneNode(true));
				tick.setAttribute('x', `${this.share(i * step) * 100}%`);
				tick.querySelector('text').textContent = +(i * step).toPrecision(12);
			}
			for (const band of all('[data-span]', this.figure)) {
				const [left, right] = band.dataset.span.split(' ').map(at => Math.min(Math.max(this.share(+at), 0), 1));
				band.setAttribute('x', `${left * 100}%`);
				band.setAttribute('width', `${(right - left) * 100}%`);
			}
			for (const mark of all('[data-at]', this.figure)) {
				const share = this.share(+mark.dataset.at);
				mark.setAttribute('x', `${share * 100}%`);
				mark.style.display = share < 0 || share > 1 ? 'none' : '';
			}
			this.series.forEach(one => this.trace(one));
			if (this.range)
				this.showRange();
			this.hide();
		}
	}

	const plots = all('figure[data-range]').map(figure => new Plot(figure));

	/* All that share the time axis. */
	function zoom(from, to) {
		for (const plot of plots.filter(one => one.isTimed)) {
			const width = Math.min(Math.max(to - from, plot.figure.dataset.quantum * 1000), plot.most - plot.least);
			plot.from = Math.min(Math.max(from, plot.least), plot.most - width);
			plot.to = plot.from + width;
			plot.draw();
		}
	}

	function focusFlame(figure, chosen) {
		const spanOf = frame => frame.dataset.flame.split(' ').map(Number);
		const [start, end] = spanOf(chosen);
		for (const frame of all('g[data-flame]', figure)) {
			const [left, right] = spanOf(frame).map(at => Math.min(Math.max((at - start) / (end - start), 0), 1));
			frame.style.display = right - left > 1e-6 ? '' : 'none';
			frame.setAttribute('tabindex', right - left > 0.05 ? 0 : -1);
			frame.lastElementChild.setAttribute('x', `${left * 100}%`);
			frame.lastElementChild.setAttribute('width', `${(right - left) * 100}%`);
		}
	}

	for (const head of all('th').filter(cell => cell.textContent)) {
		const {textContent} = head;
		head.textContent = '';
		add(head, 'button', {textContent, onclick: () => sortBy(head)});
	}
	for (const figure of all('.flame')) {
		figure.onclick = figure.onkeydown = event => {
			const frame = event.key === 'Escape' ? figure.querySelector('g') : event.target.closest('g[data-flame]');
			if (frame && [undefined, 'Enter', 'Escape'].includes(event.key))
				focusFlame(figure, frame);
		};
	}
	for (const slider of all('.shot input'))
		slider.oninput = () => slider.closest('figure').style.setProperty('--split', `${slider.value}%`);
})();
