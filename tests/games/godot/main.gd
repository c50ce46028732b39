# A loading screen builds a field of pillars, and a camera then circles it. `--shadows` makes the sun cast them.
extends Spatial

const PILLARS = 144
const PILLARS_A_FRAME = 3

var field = Spatial.new()
var camera = Camera.new()
var screen = ColorRect.new()
var bar = ProgressBar.new()
var time = 0.0


func _ready():
	screen.color = Color(0.15, 0.15, 0.2)
	screen.rect_size = get_viewport().size
	bar.rect_position = Vector2(90, 280)
	bar.rect_size = Vector2(300, 16)
	bar.max_value = PILLARS
	screen.add_child(bar)
	add_child(screen)


func add_pillar(index):
	var pillar = MeshInstance.new()
	pillar.mesh = CylinderMesh.new()
	pillar.mesh.radial_segments = 16
	pillar.mesh.height = 1 + index * 7 % 5
	pillar.material_override = SpatialMaterial.new()
	pillar.material_override.albedo_color = Color.from_hsv(index / float(PILLARS), 0.6, 0.9)
	pillar.translation = Vector3(index % 12 * 3 - 16.5, 0, index / 12 * 3 - 16.5)
	field.add_child(pillar)
	OS.delay_msec(4)


func begin_play():
	var sun = DirectionalLight.new()
	sun.rotation_degrees = Vector3(-45, 30, 0)
	sun.shadow_enabled = "--shadows" in OS.get_cmdline_args()
	for node in [field, sun, camera]:
		add_child(node)
	screen.queue_free()
	print("playing")


func _process(step):
	if camera.is_inside_tree():
		time += step
		camera.look_at_from_position(Vector3(cos(time) * 26, 14, sin(time) * 26), Vector3.ZERO, Vector3.UP)
	elif field.get_child_count() < PILLARS:
		for _i in PILLARS_A_FRAME:
			add_pillar(field.get_child_count())
		bar.value = field.get_child_count()
	else:
		begin_play()
